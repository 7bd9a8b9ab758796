import type { AuditList, SilenceList } from "../api/incident_types";
import { useIsOperator } from "../api/session";
import { HISTORY, useApi } from "../api/use_api";
import { dateTime } from "../format";
import { Silences } from "../parts/orders";
import { wholeNumber, withQuery } from "../route";
import { IdPager } from "../ui/filters";
import { Empty, Loaded, Page, Panel } from "../ui/layout";
import { Table } from "../ui/table";
import type { PageProps } from "./pages";

const SIZE = 100;

function Log({ before }: { before: number }) {
  const answer = useApi<AuditList>(withQuery("audit", { before: before || null, limit: SIZE }), HISTORY);
  return (
    <Loaded answer={answer}>
      {({ entries }) => (
        <>
          <Table
            rows={entries}
            keyOf={({ id }) => id}
            empty="Nothing has been done yet."
            columns={[
              { name: "When", cell: ({ at }) => dateTime(at) },
              { name: "Who", cell: ({ who }) => who },
              { name: "From", cell: ({ from }) => from },
              { name: "What", cell: ({ what }) => <code>{what}</code> },
              { name: "Subject", cell: ({ subject }) => subject },
              { name: "Detail", kind: "prose", cell: ({ detail }) => detail || null },
            ]}
          />
          <IdPager before={before} size={SIZE} rows={entries} />
        </>
      )}
    </Loaded>
  );
}

export function AuditPage({ query }: PageProps) {
  const answer = useApi<SilenceList>("silences");
  const isOperator = useIsOperator();
  return (
    <Page title="Audit">
      <Panel title="Silences" body="flush">
        <Loaded answer={answer}>{({ silences }) => <Silences silences={silences} />}</Loaded>
      </Panel>
      <Panel title="Audit log" body="flush">
        {isOperator ? (
          <Log before={wholeNumber(query.get("before"))} />
        ) : (
          <Empty>Only operators can read the audit log.</Empty>
        )}
      </Panel>
    </Page>
  );
}
