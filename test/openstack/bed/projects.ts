import { AUTH_URL } from './settings.ts';

/** A project with one plain member, whose name and password are the project's name. */
export async function addProject(admin, name) {
  const project = await admin.create('keystone', 'project', { name, domain_id: 'default' });
  const user = await admin.create('keystone', 'user', { name, password: name, domain_id: 'default' });
  const { roles } = await admin.call('keystone', 'GET', 'roles?name=member');
  await admin.call('keystone', 'PUT', `projects/${project.id}/users/${user.id}/roles/${roles[0].id}`);
}

/** That user's entry for a clouds.yaml. */
export function cloudEntry(name, auth_url = AUTH_URL) {
  return { auth: { auth_url, username: name, password: name, project_name: name, domain_name: 'Default' } };
}
