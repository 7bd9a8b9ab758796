import { useEffect } from "preact/hooks";
import { useCell } from "../cell";
import { route } from "../route";
import { intent } from "./intent";
import { OrderDialog } from "./order_dialog";
import { SilenceDialog, UnsilenceDialog } from "./silence_dialog";

export function Dialogs() {
  const wanted = useCell(intent);
  // A question does not outlast its page, or the person who was asked it.
  useEffect(() => {
    const forget = () => intent.set(null);
    const stopListening = route.listen(forget);
    return () => {
      stopListening();
      forget();
    };
  }, []);
  if (!wanted) return null;
  if (wanted.kind === "silence") return <SilenceDialog {...wanted} />;
  return wanted.kind === "unsilence" ? <UnsilenceDialog {...wanted} /> : <OrderDialog {...wanted} />;
}
