import type { Verdict } from "../api/incident_types";

/** Each state but health has a mark of its own, on a square of 12. */
export const MARKS: Record<Verdict, string> = {
  healthy: "",
  warn: "M6 3 9.2 8.8H2.8z",
  drain: "M3 3l6 6M9 3 3 9",
  unknown: "M2.5 9.5l7-7",
};
