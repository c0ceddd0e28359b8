// The process's own metrics, under the names that controller-runtime, client-go and Prometheus' clients give them.
import { subscribe } from 'node:diagnostics_channel';
import { Counter, Gauge, Histogram, type Registry } from 'prom-client';
import type { DiagnosticsChannel } from 'undici';
import type { ControllerState, PassResult } from '../../kube/controller.ts';
import { SECOND } from '../../system/duration.ts';

export type Sample = readonly [labels: Record<string, string>, value: number];

/** Adds a gauge that is read afresh at each scrape, so that it has no series for what has gone. */
export function addGauge(
  registry: Registry,
  { name, help, labelNames = [] }: { name: string; help: string; labelNames?: string[] },
  read: () => readonly Sample[],
): void {
  const gauge: Gauge = new Gauge({
    name,
    help,
    labelNames,
    registers: [],
    collect() {
      gauge.reset();
      // A reset leaves a gauge without labels at 0, which is not the same as unknown.
      gauge.remove({});
      for (const [labels, value] of read()) gauge.set(labels, value);
    },
  });
  registry.registerMetric(gauge);
}

/** Not prom-client's default set, whose probe of the event loop would wake an idle process 100 times a second. */
export function measureProcess(registry: Registry): void {
  const gauges: [string, string, () => number][] = [
    ['process_resident_memory_bytes', 'Resident memory.', () => process.memoryUsage.rss()],
    ['process_start_time_seconds', 'When the process started.', () => Math.round(performance.timeOrigin / SECOND)],
    ['nodejs_heap_size_used_bytes', 'Heap in use, garbage included.', () => process.memoryUsage().heapUsed],
    ['nodejs_heap_size_total_bytes', 'Heap reserved.', () => process.memoryUsage().heapTotal],
    ['nodejs_external_memory_bytes', 'Memory of buffers outside the heap.', () => process.memoryUsage().external],
    ['nodejs_active_resources_total', 'Open sockets and timers.', () => process.getActiveResourcesInfo().length],
  ];
  for (const [name, help, read] of gauges) addGauge(registry, { name, help }, () => [[{}, read()]]);
  const cpu: Counter = new Counter({
    name: 'process_cpu_seconds_total',
    help: 'Processor time used.',
    registers: [registry],
    collect() {
      const { user, system } = process.cpuUsage();
      cpu.reset();
      cpu.inc((user + system) / 1e6);
    },
  });
}

export function measureRequests(registry: Registry): void {
  const requests = new Counter({
    name: 'rest_client_requests_total',
    help: 'HTTP requests, by the status of their answer.',
    labelNames: ['code', 'method', 'host'],
    registers: [registry],
  });
  const count = (code: string, { method, origin }: DiagnosticsChannel.RequestErrorMessage['request']): void =>
    requests.inc({ code, method: method ?? '', host: String(origin).replace(/^\w+:\/\//, '') });
  subscribe('undici:request:headers', (message) => {
    const { request, response } = message as DiagnosticsChannel.RequestHeadersMessage;
    count(String(response.statusCode), request);
  });
  subscribe('undici:request:error', (message) =>
    count('<error>', (message as DiagnosticsChannel.RequestErrorMessage).request),
  );
}

export interface RunningController {
  readonly labels: Readonly<Record<'operator' | 'controller', string>>;
  readonly state: ControllerState;
}

export type RecordPass = (labels: RunningController['labels'], result: PassResult, seconds: number) => void;

export function measureControllers(registry: Registry, running: () => readonly RunningController[]): RecordPass {
  const labelNames = ['operator', 'controller'];
  const common = { labelNames, registers: [registry] };
  const passes = new Counter({
    ...common,
    name: 'controller_runtime_reconcile_total',
    help: 'Passes, by their result.',
    labelNames: [...labelNames, 'result'],
  });
  const errors = new Counter({
    ...common,
    name: 'controller_runtime_reconcile_errors_total',
    help: 'Passes that failed, conflicts included.',
  });
  const durations = new Histogram({
    ...common,
    name: 'controller_runtime_reconcile_time_seconds',
    help: 'How long a pass took.',
    buckets: [0.005, 0.025, 0.1, 0.5, 2.5, 10, 60],
  });
  addGauge(registry, { name: 'workqueue_depth', help: 'Keys that wait for a pass.', labelNames }, () =>
    running().map(({ labels, state }) => [labels, state.depth()]),
  );
  addGauge(
    registry,
    { name: 'workqueue_longest_running_processor_seconds', help: 'The age of the oldest running pass.', labelNames },
    () => running().map(({ labels, state }) => [labels, state.busyFor() / SECOND]),
  );
  return (labels, result, seconds) => {
    passes.inc({ ...labels, result });
    errors.inc(labels, result === 'error' ? 1 : 0);
    durations.observe(labels, seconds);
  };
}
