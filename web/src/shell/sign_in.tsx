import { useEffect, useRef, useState } from "preact/hooks";
import { asApiError } from "../api/client";
import { signIn } from "../api/session";
import { capitalised } from "../format";
import { Notice } from "../ui/status";

export function Brand() {
  return (
    <span class="brand">
      <img src="icon.svg" alt="" width="26" height="26" />
      gpuward
    </span>
  );
}

export function SignIn({ why }: { why?: string }) {
  const input = useRef<HTMLInputElement>(null);
  const [problem, setProblem] = useState(why);
  useEffect(() => {
    document.title = "Sign in · gpuward";
    input.current?.focus();
  }, []);

  const submit = (event: Event) => {
    event.preventDefault();
    const token = input.current?.value.trim() ?? "";
    // Anything else cannot be sent in a header.
    if (!/^[!-~]+$/.test(token)) setProblem("That is not a token.");
    else signIn(token).catch((error: unknown) => setProblem(capitalised(asApiError(error).message)));
  };
  return (
    <main class="gate">
      <form class="panel" onSubmit={submit}>
        <Brand />
        <h1>Sign in</h1>
        <label class="field">
          Token
          <input ref={input} type="password" autocomplete="current-password" required />
        </label>
        {problem && <Notice tone="warn">{problem}</Notice>}
        <button class="primary">Sign in</button>
        <p class="note">
          The hub's administrator makes one with <code>gpuward hub token add NAME --role viewer</code>, or{" "}
          <code>operator</code>. It stays in this browser until you sign out.
        </p>
      </form>
    </main>
  );
}
