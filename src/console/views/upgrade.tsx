import type { ReactNode } from 'react';
import type { Rollout } from '../../health/snapshot.ts';
import { formatDuration } from '../../system/duration.ts';
import type { NodeRow, Picture, PoolRow, Upgrade as UpgradeState } from '../picture/picture.ts';
import { Meter, Nothing, Panel, Section, Status, Time, ToCause } from './parts.tsx';
import { byName, Table, useFilter } from './table.tsx';

const NODE_COLUMNS = {
  Node: byName,
  Stage: ({ tone, stage }: NodeRow): ReactNode => <Status tone={tone} text={stage} />,
  Cause: ({ cause }: NodeRow): ReactNode => cause && <ToCause cause={cause} />,
  Message: ({ message }: NodeRow): ReactNode => message,
};

function outcome({ complete, ended }: Rollout): ReactNode {
  if (complete) return <Status tone="good" text="Completed" />;
  return ended ? <Status tone="idle" text="Not completed" /> : <Status tone="waiting" text="Under way" />;
}

const HISTORY_COLUMNS = {
  Version: ({ version }: Rollout): ReactNode => version,
  State: outcome,
  Started: ({ started }: Rollout): ReactNode => <Time at={started} />,
  Took: ({ started, ended }: Rollout): ReactNode => started && ended && formatDuration(ended - started),
};

function Release({ state, cause, target, message, operators, waitingFor }: UpgradeState): ReactNode {
  return (
    <Panel>
      <div className="bar">
        <h3>
          <Status {...state} />
        </h3>
        <ToCause cause={cause} />
      </div>
      {message && <p>{message}</p>}
      {operators.total > 0 && <Meter title={`Operators at ${target ?? 'the new version'}`} {...operators} />}
      {waitingFor.length > 0 && <p className="subtle">Still to come: {waitingFor.join(', ')}</p>}
    </Panel>
  );
}

function Pool({ pool, nodes }: { pool: PoolRow; nodes: readonly NodeRow[] }): ReactNode {
  const { name, tone, state, cause, done, total } = pool;
  return (
    <Panel>
      <div className="bar">
        <h3>
          Pool {name}{' '}
          <span className="state">
            <Status tone={tone} text={state} />
          </span>
        </h3>
        <ToCause cause={cause} />
      </div>
      <Meter title={`Updated nodes of ${name}`} done={done} total={total} />
      {pool.nodes.length > 0 && (
        <Table
          label={`Nodes of pool ${name}`}
          className="nodes"
          rows={nodes}
          columns={NODE_COLUMNS}
          keyOf={byName}
          pageSize={20}
        />
      )}
    </Panel>
  );
}

export function Upgrade({ upgrade }: Picture): ReactNode {
  const { target, pools, history } = upgrade;
  const [matches, field] = useFilter('Filter by pool, node or stage');
  return (
    <>
      <Section title="Upgrade" tools={pools.length > 0 && field}>
        {target ? (
          <Release {...upgrade} />
        ) : (
          <Nothing title="No version is shown">
            It comes from: <code>oc get clusterversion,mcp,nodes -o yaml</code>
          </Nothing>
        )}
        {pools.map((pool) => {
          const nodes = pool.nodes.filter(({ name, stage }) => matches(pool.name, name, stage));
          return (nodes.length > 0 || matches(pool.name)) && <Pool key={pool.name} pool={pool} nodes={nodes} />;
        })}
      </Section>
      {history.length > 0 && (
        <Section title="History">
          <Panel>
            <Table
              label="History"
              rows={history}
              columns={HISTORY_COLUMNS}
              keyOf={({ version, started }) => `${version} ${started}`}
              pageSize={10}
            />
          </Panel>
        </Section>
      )}
    </>
  );
}
