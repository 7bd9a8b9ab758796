import { useState } from "preact/hooks";
import type { Verdict } from "../api/incident_types";
import type { NodeTest, TestResult } from "../api/node_types";
import { count, dateTime, duration, rounded, words } from "../format";
import { Empty } from "../ui/layout";
import { GpuLink, gpuName } from "../ui/links";
import { Badge, type Tone } from "../ui/status";
import { Table } from "../ui/table";

const OUTCOMES: Record<Verdict, string> = {
  healthy: "Passed",
  warn: "Passed with warnings",
  drain: "Failed",
  unknown: "Incomplete",
};

/** Any other end is a failure. */
const TONES: Record<string, Tone> = {
  passed: "healthy",
  "not-applicable": "info",
  reported: "info",
  "not-run": "unknown",
  slow: "warn",
  warned: "warn",
};

const End = ({ end }: { end: string }) => <Badge tone={TONES[end] ?? "drain"}>{words(end)}</Badge>;

function speedOf({ kind, speed, usual_speed }: TestResult): string | null {
  if (speed === null) return null;
  return `${rounded(speed)} ${kind.startsWith("fp") ? "TFLOP/s" : "GB/s"}${usual_speed === null ? "" : ` (usually ${rounded(usual_speed)})`}`;
}

const isFine = ({ end }: TestResult) => end === "passed" || end === "not-applicable";

function Run({ test: { node, run } }: { test: NodeTest }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Badge tone={run.verdict}>{OUTCOMES[run.verdict]}</Badge> Level {run.level} on {node}{" "}
        <span class="note">
          {dateTime(run.started_at)} · {duration(run.seconds)} · {count(run.results.length, "result")}
        </span>
      </summary>
      {isOpen && (
        <Table
          rows={run.results.toSorted((a, b) => Number(isFine(a)) - Number(isFine(b)))}
          keyOf={(_, i) => i}
          empty="No results."
          columns={[
            { name: "Test", cell: ({ kind }) => kind },
            {
              name: "GPU",
              cell: ({ device, peer }) => (
                <>
                  <GpuLink uuid={device.gpu}>{gpuName(device.index)}</GpuLink>
                  {peer && ` to ${gpuName(peer.index)}`}
                </>
              ),
            },
            { name: "Result", cell: ({ end }) => <End end={end} /> },
            { name: "Speed", kind: "number", cell: speedOf },
            {
              name: "Detail",
              kind: "prose",
              cell: ({ detail, evidence }) => [detail, ...evidence].filter(Boolean).join("; ") || null,
            },
          ]}
        />
      )}
      {isOpen &&
        run.commands.map(({ name, end, detail }, i) => (
          <p key={i}>
            <End end={end} /> {name} {detail}
          </p>
        ))}
    </details>
  );
}

export function Tests({ tests }: { tests: NodeTest[] }) {
  if (tests.length === 0) return <Empty>No tests.</Empty>;
  return (
    <div class="runs">
      {tests.map((test) => (
        <Run key={`${test.node} ${test.run.started_at} ${test.run.level}`} test={test} />
      ))}
    </div>
  );
}
