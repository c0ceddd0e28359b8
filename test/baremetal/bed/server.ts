// A server behind its BMC. Powered on, it boots what Ironic has set up for it: the ramdisk, a live ISO, or its disk.
import { randomUUID } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { pause } from '../../../src/system/waiting.ts';
import { FILES } from './layout.ts';
import { Agent, download, reportHardware } from './ramdisk.ts';

export class Server {
  bootDevice = 'Hdd';
  bootMode = 'UEFI';
  media = {};
  /** While this is set, the ramdisk does not come up. */
  isHeld = false;
  /** The image that was written, with its root device hints and its config drive. */
  disk;
  /** What it has booted, in order. */
  boots = [];
  agent;
  #lab;
  #power;
  #booting;
  #hasGuest = false;

  constructor(lab, { name, nics }) {
    this.#lab = lab;
    Object.assign(this, { name, nics });
  }

  get isOn() {
    return this.#power !== undefined;
  }

  toJSON() {
    const { isOn, disk, boots } = this;
    return { isOn, disk, boots };
  }

  powerOn() {
    if (this.isOn) return;
    this.#power = new AbortController();
    this.#booting = this.#boot(this.#power.signal).catch((error) => console.log(this.name, error));
  }

  async powerOff() {
    this.#power?.abort();
    if (this.#hasGuest) await this.#booting.then(() => this.#lab.powerOff(this.name));
    [this.#power, this.agent] = [];
  }

  async erase() {
    if (this.#hasGuest) await this.#lab.remove(this.name);
    [this.disk, this.#hasGuest] = [undefined, false];
  }

  async reset() {
    await this.powerOff();
    await this.erase();
    [this.boots, this.isHeld] = [[], false];
  }

  async install(disk) {
    await this.erase();
    this.disk = disk;
  }

  async #filesIn(image, ...paths) {
    const file = join(this.#lab.root, `${randomUUID()}.iso`);
    await writeFile(file, image);
    const read = (path) =>
      execa('isoinfo', ['-R', '-i', file, '-x', path], { stripFinalNewline: false, reject: false });
    const results = await Promise.all(paths.map(read));
    await rm(file);
    return results.map(({ stdout }) => stdout);
  }

  async readDrive(image) {
    const paths = ['user_data', 'meta_data.json', 'network_data.json'].map((name) => `/openstack/latest/${name}`);
    const [userData, metaData, networkData] = await this.#filesIn(image, ...paths);
    return { userData, metaData: JSON.parse(metaData), networkData: JSON.parse(networkData || 'null') };
  }

  async #kernelParameters() {
    const [config] =
      this.bootDevice === 'Cd'
        ? await this.#filesIn(await download(this.media.Cd), '/EFI/BOOT/grub.cfg')
        : [String(await download(`${FILES}/pxelinux.cfg/${this.nics[0].mac.replaceAll(':', '-')}`))];
    return Object.fromEntries([...config.matchAll(/(ipa-[\w-]+)=([^\s"]+)/g)].map(([, key, value]) => [key, value]));
  }

  async #boot(signal) {
    if (this.bootDevice === 'Hdd' || (this.bootDevice === 'Cd' && !this.media.Cd)) return this.#bootDisk();
    const parameters = await this.#kernelParameters();
    if (Object.keys(parameters).length === 0) {
      const { userData } = this.media.Usb ? await this.readDrive(await download(this.media.Usb)) : {};
      return this.boots.push(`live ISO with ${userData}`);
    }
    while (this.isHeld && !signal.aborted) await pause(100, signal);
    if (signal.aborted) return undefined;
    const inspector = parameters['ipa-inspection-callback-url'];
    this.boots.push(inspector ? 'inspection' : 'agent');
    if (inspector) return reportHardware(this, inspector);
    this.agent = new Agent(this);
    return this.agent.run(parameters, signal);
  }

  /** Only a cloud-config is worth a host of the lab. It has the addresses that inspection reported. */
  async #bootDisk() {
    if (this.disk) this.boots.push('disk');
    if (!this.disk?.userData.startsWith('#cloud-config')) return;
    if (this.#hasGuest) return this.#lab.powerOn(this.name);
    this.#hasGuest = true;
    const addresses = this.nics.map(({ ip }) => `${ip}/24`).reverse();
    await this.#lab.boot(this.name, { addresses, userData: this.disk.userData });
  }
}
