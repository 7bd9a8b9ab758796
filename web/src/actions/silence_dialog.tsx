import { useState } from "preact/hooks";
import { request } from "../api/client";
import type { Silence } from "../api/incident_types";
import { dateTime, duration } from "../format";
import { pathTo } from "../route";
import { Badge } from "../ui/status";
import { ConfirmDialog, ReasonField, textIn } from "./dialog";
import type { SilenceIntent, UnsilenceIntent } from "./intent";

const SPANS_S = [1, 4, 24, 72, 168].map((hours) => hours * 3600);

export function SilenceDialog({ subject, target }: SilenceIntent) {
  const [made, setMade] = useState<Silence | null>(null);
  const send = async (fields: FormData) => {
    const body = { ...target, seconds: Number(textIn(fields, "seconds")), reason: textIn(fields, "reason") };
    setMade(await request<Silence>("silences", { method: "POST", body }));
  };
  const what = "node" in target ? "This node's incidents" : "This incident";
  return (
    <ConfirmDialog
      title={`Silence ${subject}?`}
      confirm="Silence"
      send={send}
      effect={`${what} will send no notifications, and will leave the list of what needs attention. gpuward goes on protecting the node.`}
      result={
        <p class="result">
          <Badge tone="healthy">Done</Badge>Silenced until {dateTime(made?.until)}.
        </p>
      }
    >
      <label class="field">
        Duration
        <select name="seconds">
          {SPANS_S.map((seconds) => (
            <option key={seconds} value={seconds}>
              {duration(seconds)}
            </option>
          ))}
        </select>
      </label>
      <ReasonField isRequired />
    </ConfirmDialog>
  );
}

export function UnsilenceDialog({ subject, id }: UnsilenceIntent) {
  return (
    <ConfirmDialog
      title={`End the silence of ${subject}?`}
      confirm="End silence"
      effect="Incidents that are still open will need attention again, and may send notifications."
      send={async () => await request(pathTo("silences", id), { method: "DELETE" })}
      result={
        <p class="result">
          <Badge tone="healthy">Done</Badge>The silence has ended.
        </p>
      }
    />
  );
}
