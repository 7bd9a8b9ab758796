import { Cell, useCell } from "../cell";
import { store, stored } from "../stored";
import { asApiError, refusals, request } from "./client";
import type { Session } from "./fleet_types";

export type Access =
  | { state: "asking" }
  | { state: "away"; why: string }
  | { state: "out"; why?: string }
  | { state: "in"; session: Session };

export const access = new Cell<Access>({ state: "asking" });

const RETRY_MS = 2000;

export async function checkSession(): Promise<void> {
  try {
    access.set({ state: "in", session: await request<Session>("session") });
  } catch (thrown) {
    const error = asApiError(thrown);
    if (error.status === 401 || (error.status === 403 && stored("token"))) {
      const why = stored("token") ? "The hub no longer accepts your token." : undefined;
      store("token", null);
      if (access.value.state !== "out") access.set({ state: "out", why });
    } else if (access.value.state !== "in") {
      access.set({ state: "away", why: error.message });
      setTimeout(() => void checkSession(), RETRY_MS);
    }
  }
}

/** Throws if the hub refuses the token, which is then not kept. */
export async function signIn(token: string): Promise<void> {
  const session = await request<Session>("session", { token });
  store("token", token);
  access.set({ state: "in", session });
}

export function signOut(): void {
  store("token", null);
  access.set({ state: "out" });
}

export function useIsOperator(): boolean {
  const now = useCell(access);
  return now.state === "in" && now.session.role === "operator";
}

refusals.listen(() => void checkSession());
// Another tab has signed in or out.
addEventListener("storage", (event) => {
  if (event.key === "gpuward.token") void checkSession();
});
