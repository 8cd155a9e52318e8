// `belay doctor`. It runs in the client, so that it works when the engine is down or frozen.

import fs from 'node:fs';
import { connect } from '../client/connection';
import { probeEngine, restartEngine } from '../client/control';
import { DEFAULT_MACHINE, loadHomeSettings } from '../config/settings';
import type { MachineSettings } from '../config/types';
import { gitVersion } from '../git/origin';
import { formatBytes } from '../protocol/format';
import { MIB } from '../protocol/limits';
import type { Finding } from '../protocol/views';
import { Sql } from '../store/sql';
import { freeDiskBytes } from '../system/machine';
import { findProgram } from '../system/programs';
import { loadSqlite } from '../system/sqlite';
import { type DoctorOptions, error, examine, fixed, type Observation, ok, warn } from './finding';
import { checkFolders, checkProcesses } from './leftovers';
import { checkDeliveries, checkPlans, openSound } from './records';

const LOW_DISK_BYTES = 100 * MIB;

function checkRuntime({ dist, home }: DoctorOptions): Observation[] {
  loadSqlite(dist);
  const runtime = ok(`Node ${process.versions.node} on ${process.platform}-${process.arch} can load SQLite.`);
  if (!fs.existsSync(home)) return [runtime];
  fs.accessSync(home, fs.constants.W_OK);
  const free = freeDiskBytes(home);
  return free < LOW_DISK_BYTES
    ? [runtime, warn(`The disk that holds ${home} has only ${formatBytes(free)} free.`)]
    : [runtime];
}

async function checkGit({ env }: DoctorOptions): Promise<Observation[]> {
  const { version, supported, oldest } = await gitVersion({ env });
  return [supported ? ok(`git ${version}.`) : error(`git ${version} is too old. Install ${oldest} or later.`)];
}

/** It looks the programs up, and runs none of them. */
function checkAgents({ agents }: MachineSettings, { env }: DoctorOptions): Observation[] {
  const found = Object.entries(agents).flatMap(([name, agent]) => {
    const program = findProgram(agent.command, { ...env, ...agent.env });
    if (program) return ok(`${name}: ${program}`);
    const isPreset = DEFAULT_MACHINE.agents[name]?.command === agent.command;
    return isPreset
      ? []
      : warn(`${name}: "${agent.command}" is not installed. Install it, or correct agents.${name}.command.`);
  });
  const none = warn(`None of ${Object.keys(agents).join(', ')} is installed. Only plans of commands can run.`);
  return found.some(({ status }) => status === 'ok') ? found : [...found, none];
}

async function checkEngine(options: DoctorOptions): Promise<Observation[]> {
  const health = await probeEngine(options);
  if (health.kind === 'down') return [ok('The engine is not running. The next command starts it.')];
  if (health.kind === 'up')
    return [ok(`The engine answers (process ${health.info.pid}).`), ...health.info.problems.map(warn)];
  const frozen = `The engine (process ${health.process.pid}) does not answer.`;
  if (!options.fix) return [error(`${frozen} \`belay doctor --fix\` replaces it; running steps are not affected.`)];
  return [fixed(`${frozen} It has been replaced by process ${(await restartEngine(options)).pid}.`)];
}

async function checkStore(options: DoctorOptions, machine: MachineSettings, frozen: boolean): Promise<Finding[]> {
  const findings: Finding[] = [];
  const database = await examine('database', async () => {
    const db = openSound(options);
    if (db === null) return [ok('There is no database yet.')];
    const sql = new Sql(db);
    // Starting an engine is the repair for every plan that waits for one.
    if (options.fix) (await connect({ ...options, start: 'always' })).close();
    const up = !frozen && (await probeEngine(options)).kind === 'up';
    findings.push(
      ...(await examine('plans', () => checkPlans(sql, up))),
      ...(await examine('deliveries', () => checkDeliveries(sql, options))),
      ...(await examine('processes', () => checkProcesses(sql, options))),
      ...(await examine('worktrees', () => checkFolders(sql, options, machine.worktrees))),
    );
    db.close();
    return [ok('The database is sound.')];
  });
  return [...database, ...findings];
}

export async function runDoctor(options: DoctorOptions): Promise<Finding[]> {
  let machine = DEFAULT_MACHINE;
  const findings = [
    ...(await examine('runtime', () => checkRuntime(options))),
    ...(await examine('git', () => checkGit(options))),
    ...(await examine('settings', () => {
      machine = loadHomeSettings(options.home).machine;
      return [ok('The home settings are valid.')];
    })),
    ...(await examine('agents', () => checkAgents(machine, options))),
    ...(await examine('engine', () => checkEngine(options))),
  ];
  const frozen = findings.some(({ check, status }) => check === 'engine' && status === 'error');
  return [...findings, ...(await checkStore(options, machine, frozen))];
}
