import { useState } from "preact/hooks";
import { request } from "../api/client";
import type { Order, OrderKind } from "../api/incident_types";
import type { NodeDetail } from "../api/node_types";
import { useApi } from "../api/use_api";
import { capitalised } from "../format";
import { OrderBadge } from "../parts/orders";
import { pathTo } from "../route";
import { ConfirmDialog, ReasonField, textIn } from "./dialog";
import { type OrderIntent, whyNot } from "./intent";

const EFFECTS: Record<OrderKind, string> = {
  drain:
    "The node will take no new work. What is running there will finish. It stays out of service until someone resumes it.",
  test: "The node will leave service, wait for its work to finish, and test its GPUs. It returns to service if it passes, unless a person drained it.",
  resume:
    "The node will take work again at once, with no test. The faults that it has now will not drain it again unless they recur.",
};

const TEST_IN_PLACE =
  "The node will test its idle GPUs at once. It has no scheduler, so nothing keeps new work off them meanwhile.";

function LevelField() {
  return (
    <label class="field">
      Level
      <select name="level">
        <option value="1">1: each GPU runs a kernel (seconds)</option>
        <option value="2" selected>
          2: also memory and links (2 minutes)
        </option>
        <option value="3">3: also arithmetic at full power (15 minutes)</option>
      </select>
    </label>
  );
}

export function OrderDialog({ kind, node }: OrderIntent) {
  const { data: detail } = useApi<NodeDetail>(pathTo("nodes", node));
  const [given, setGiven] = useState<Order | null>(null);
  const order = detail?.orders.find(({ id }) => id === given?.id) ?? given;
  const send = async (fields: FormData) => {
    const body = {
      kind,
      reason: textIn(fields, "reason"),
      ...(kind === "test" && { level: Number(textIn(fields, "level")) }),
    };
    setGiven(await request<Order>(`${pathTo("nodes", node)}/orders`, { method: "POST", body }));
  };
  const result = order && (
    <p class="result">
      <OrderBadge order={order} />
      {order.end === null
        ? "The node takes the order with its next report, and answers once it has carried it out. Closing this does not call it off."
        : order.detail}
    </p>
  );
  return (
    <ConfirmDialog
      title={`${capitalised(kind)} ${node}?`}
      effect={kind === "test" && detail?.row.life_cycle === null ? TEST_IN_PLACE : EFFECTS[kind]}
      confirm={`${capitalised(kind)} node`}
      obstacle={detail && whyNot(detail, kind)}
      send={send}
      result={result}
    >
      {kind === "test" && <LevelField />}
      <ReasonField isRequired={kind === "drain"} />
    </ConfirmDialog>
  );
}
