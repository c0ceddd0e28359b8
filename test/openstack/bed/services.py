"""Runs one OpenStack service from Debian's packages, on SQLite, with no message broker and no agent.

usage: services.py FOLDER NAME ADDRESS SCHEMAS, where FOLDER holds NAME.conf. Each service makes its own schema, unless
the folder SCHEMAS has it from an earlier run, and waits for the services that it needs: so all can start at once.
"""
import gc
import os
import sqlite3
import sys

NAME, ADDRESS, SCHEMAS = sys.argv[2:5]
os.chdir(sys.argv[1])
CONFIG = os.path.abspath(f'{NAME}.conf')
sys.argv = [NAME, '--config-file', CONFIG]
# These programs load some hundred thousand objects that all stay, so the collector's usual pace only costs time.
gc.set_threshold(100_000)


def tune_sqlite():
    import sqlalchemy

    create_engine = sqlalchemy.create_engine

    def create_pooled_engine(url, **options):
        # By default each transaction would open the file anew, and parse its schema and every statement again.
        options.update(poolclass=sqlalchemy.pool.QueuePool, pool_use_lifo=True, max_overflow=-1)
        options['query_cache_size'] = 10_000
        options['connect_args'] = {'check_same_thread': False, 'cached_statements': 2000}
        return create_engine(url, **options)

    sqlalchemy.create_engine = create_pooled_engine

    @sqlalchemy.event.listens_for(sqlalchemy.engine.Engine, 'connect')
    def never_flush(connection, _):
        connection.execute('PRAGMA synchronous=OFF')
        connection.execute('PRAGMA busy_timeout=20000')


def prepare_databases(names, create):
    import shutil

    tune_sqlite()
    files = [f'{name}.db' for name in names]
    if all(os.path.exists(f'{SCHEMAS}/{file}') for file in files):
        for file in files:
            shutil.copy(f'{SCHEMAS}/{file}', file)
        return
    create()
    for file in files:
        shutil.copy(file, f'{SCHEMAS}/{file}.{os.getpid()}')
        os.rename(f'{SCHEMAS}/{file}.{os.getpid()}', f'{SCHEMAS}/{file}')


def one_at_a_time(application):
    """SQLite fails a transaction that reads and then writes while another is open. Among green threads, its wait for a
    lock also stops the thread that holds it."""
    from threading import Lock

    turn = Lock()

    def in_turn(*request):
        with turn:
            return application(*request)

    return in_turn


def serve(application, port):
    from socketserver import ThreadingMixIn
    from wsgiref.simple_server import WSGIServer, make_server

    class Server(ThreadingMixIn, WSGIServer):
        request_queue_size = 128

    make_server(ADDRESS, port, one_at_a_time(application), Server).serve_forever()


def wait_for(port):
    import socket
    import time

    while True:
        with socket.socket() as probe:
            if probe.connect_ex((ADDRESS, port)) == 0:
                return
        time.sleep(0.1)


def keystone():
    from keystone import server
    from keystone.cmd import bootstrap
    from keystone.common import fernet_utils, provider_api
    from keystone.common.sql import upgrades
    from keystone.server import wsgi
    from oslo_config import cfg

    server.configure(config_files=[CONFIG])
    os.makedirs('keys', mode=0o700)
    fernet_utils.FernetUtils('keys', 3, 'fernet_tokens').initialize_key_repository()
    prepare_databases(['keystone'], upgrades.offline_sync_database_to_version)
    # Keystone writes while it has a read open on another connection.
    sqlite3.connect('keystone.db').execute('PRAGMA journal_mode=WAL')
    first = bootstrap.Bootstrapper()
    first.admin_username = first.admin_password = first.project_name = first.admin_role_name = 'admin'
    first.region_id, first.service_name = 'RegionOne', 'keystone'
    first.public_url = first.internal_url = f'http://{ADDRESS}:5000/v3'
    first.bootstrap()
    catalog = provider_api.ProviderAPIs.catalog_api
    for kind, rest in {'compute': '8774/v2.1', 'network': '9696', 'image': '9292', 'placement': '8778'}.items():
        catalog.create_service(kind, {'id': kind, 'type': kind, 'name': kind, 'enabled': True})
        for interface in ['public', 'internal']:
            endpoint = {'id': f'{kind}-{interface}', 'service_id': kind, 'interface': interface, 'enabled': True}
            endpoint.update(region_id='RegionOne', url=f'http://{ADDRESS}:{rest}')
            catalog.create_endpoint(endpoint['id'], endpoint)
    # The application reads the settings and loads the back ends anew.
    provider_api.ProviderAPIs._clear_registry_instances()
    os.environ['OS_KEYSTONE_CONFIG_FILES'] = CONFIG
    cfg.CONF.reset()
    serve(wsgi.initialize_public_application(), 5000)


def placement():
    from placement import wsgi

    os.environ['OS_PLACEMENT_CONFIG_DIR'] = os.getcwd()
    tune_sqlite()
    serve(wsgi.init_application(), 8778)


def glance():
    from glance.cmd import api

    def create():
        import sqlalchemy
        from glance.db.sqlalchemy import models

        models.BASE.metadata.create_all(sqlalchemy.create_engine('sqlite:///glance.db'))

    prepare_databases(['glance'], create)
    api.main()


def neutron():
    from neutron.cmd.eventlet.server import main
    from sqlalchemy.orm import RelationshipProperty, strategies

    # It loads the same rows at a fraction of the cost.
    RelationshipProperty.strategy_for(lazy='subquery')(strategies.SelectInLoader)
    from neutron import service
    from neutron.plugins.ml2.ovo_rpc import OVOServerRpcInterface
    from neutron.tests.unit.plugins.ml2.drivers.mechanism_test import TestMechanismDriver as Driver

    def create():
        import sqlalchemy
        from neutron.db.migration.models import head

        # Neutron's migrations do not run on SQLite.
        head.get_metadata().create_all(sqlalchemy.create_engine('sqlite:///neutron.db'))

    # With no agent, this driver binds the ports. Its own checks hold only in Neutron's unit tests.
    Driver._check_port_context = Driver.update_port_precommit = lambda *_: None
    Driver.bind_port = lambda _, port: port.set_binding(
        port.segments_to_bind[0]['id'], 'ovs', {'port_filter': True}, status='ACTIVE')
    # These only serve agents.
    OVOServerRpcInterface._setup_change_handlers = lambda _: None
    service.start_all_workers = lambda api: api
    run_app = service.run_wsgi_app
    service.run_wsgi_app = lambda application: run_app(one_at_a_time(application))
    prepare_databases(['neutron'], create)
    main()


def nova():
    """All of Nova is one process, since the bus between its parts is in memory."""
    import nova.monkey_patch  # noqa: F401
    from nova import config, context, objects, service
    from nova.db import migration
    from oslo_log import log

    config.parse_args(sys.argv)
    log.setup(config.CONF, 'nova')
    objects.register_all()

    def create():
        import shutil

        for database in ['api', 'main']:
            migration.db_sync(database=database)
        shutil.copy('nova.db', 'nova-cell0.db')

    prepare_databases(['nova-api', 'nova', 'nova-cell0'], create)
    admin = context.get_admin_context()
    cells = {'nova-cell0': objects.CellMapping.CELL0_UUID, 'nova': '11111111-1111-4111-8111-111111111111'}
    for name, uuid in cells.items():
        database = f'sqlite:///{os.getcwd()}/{name}.db'
        objects.CellMapping(admin, uuid=uuid, name=name, transport_url='fake:/', database_connection=database).create()
    api = service.WSGIService('osapi_compute')
    for port in [5000, 8778]:
        wait_for(port)
    for part in ['conductor', 'scheduler', 'compute']:
        service.Service.create(binary=f'nova-{part}', topic=part).start()
    objects.host_mapping.discover_hosts(admin)
    api.start()
    api.wait()


{service.__name__: service for service in [keystone, placement, glance, neutron, nova]}[NAME]()
