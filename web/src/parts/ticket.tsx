import { useEffect, useRef, useState } from "preact/hooks";
import type { Ticket } from "../api/node_types";
import { COSTLY, useApi } from "../api/use_api";
import { pathTo } from "../route";
import { Icon } from "../ui/icon";
import { Loaded, Panel } from "../ui/layout";

const wholeText = ({ subject, text }: Ticket) => `Subject: ${subject}\n\n${text}`;

function download(ticket: Ticket, uuid: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([wholeText(ticket)], { type: "text/plain;charset=utf-8" }));
  link.download = `ticket-${uuid.replace(/[^\w-]/g, "_")}.txt`;
  link.click();
  URL.revokeObjectURL(link.href);
}

export function TicketPanel({ uuid }: { uuid: string }) {
  const answer = useApi<Ticket>(`${pathTo("gpus", uuid)}/ticket`, COSTLY);
  const shown = useRef<HTMLPreElement>(null);
  const [outcome, setOutcome] = useState("");
  const ticket = answer.data;
  useEffect(() => {
    setOutcome("");
  }, [uuid]);

  const copy = async (text: string) => {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied.");
    } catch {
      if (shown.current) getSelection()?.selectAllChildren(shown.current);
      setOutcome("The browser refused. The text is selected for you to copy.");
    }
  };
  const tools = ticket && (
    <>
      <span class="note" role="status">
        {outcome}
      </span>
      <button onClick={() => void copy(wholeText(ticket))}>
        <Icon name="copy" />
        Copy
      </button>
      <button class="primary" onClick={() => download(ticket, uuid)}>
        <Icon name="download" />
        Download
      </button>
    </>
  );
  return (
    <Panel title="Hardware ticket" note="ready to send to the vendor" tools={tools}>
      <Loaded answer={answer}>{(data) => <pre ref={shown}>{wholeText(data)}</pre>}</Loaded>
    </Panel>
  );
}
