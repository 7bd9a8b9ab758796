import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { asApiError } from "../api/client";
import { announceChange } from "../api/live";
import { capitalised } from "../format";
import { Notice } from "../ui/status";
import { intent } from "./intent";

interface Props {
  title: string;
  /** What will happen. */
  effect: string;
  confirm: string;
  obstacle?: string | null;
  send: (fields: FormData) => Promise<void>;
  /** Takes the place of the fields once it is sent. */
  result: ComponentChildren;
  children?: ComponentChildren;
}

export const textIn = (fields: FormData, name: string): string => (fields.get(name) as string | null)?.trim() ?? "";

export function ConfirmDialog({ title, effect, confirm, obstacle, send, result, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const closer = useRef<HTMLButtonElement>(null);
  const isSending = useRef(false);
  const [state, setState] = useState<"asking" | "sending" | "sent">("asking");
  const [problem, setProblem] = useState<string | null>(null);
  useLayoutEffect(() => {
    dialog.current?.showModal();
  }, []);

  const submit = async (form: HTMLFormElement) => {
    if (isSending.current || obstacle) return;
    isSending.current = true;
    setState("sending");
    setProblem(null);
    try {
      await send(new FormData(form));
      setState("sent");
      closer.current?.focus();
      announceChange();
    } catch (thrown) {
      const error = asApiError(thrown);
      setProblem(
        error.status ? capitalised(error.message) : `${error.message} The audit log will show whether it took this.`,
      );
      setState("asking");
      isSending.current = false;
    }
  };

  const onClose = () => {
    // The button that opened it may have gone with its incident.
    if (!document.activeElement?.closest("main")) document.getElementById("main")?.focus({ preventScroll: true });
    intent.set(null);
  };

  const warning = state === "asking" && (problem ?? obstacle);
  return (
    <dialog ref={dialog} aria-labelledby="dialog-title" aria-describedby="dialog-effect" onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void submit(event.currentTarget);
        }}
      >
        <h2 id="dialog-title">{title}</h2>
        <p id="dialog-effect">{effect}</p>
        {state !== "sent" && children}
        <div role="status">{state === "sent" && result}</div>
        {warning && <Notice tone="warn">{warning}</Notice>}
        <div class="tools">
          <button ref={closer} type="button" onClick={() => dialog.current?.close()}>
            {state === "asking" ? "Cancel" : "Close"}
          </button>
          {state !== "sent" && (
            <button class="primary" aria-disabled={state === "sending" || Boolean(obstacle)}>
              {confirm}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}

export function ReasonField({ isRequired }: { isRequired: boolean }) {
  return (
    <label class="field">
      <span>
        Reason <span class="note">{isRequired ? "for the audit log" : "optional"}</span>
      </span>
      <input
        name="reason"
        required={isRequired}
        pattern={isRequired ? ".*\\S.*" : undefined}
        maxLength={200}
        autocomplete="off"
        autofocus
      />
    </label>
  );
}
