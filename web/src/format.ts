// Every function here shows an absent value as a dash.

export const ABSENT = "–";

type Format = (value: number | null | undefined) => string;

const orAbsent =
  (format: (value: number) => string): Format =>
  (value) =>
    value === null || value === undefined ? ABSENT : format(value);

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const whole = orAbsent((value) => WHOLE.format(value));
export const rounded = orAbsent((value) =>
  Math.abs(value) >= 100 ? whole(value) : THREE_DIGITS.format(Number(value.toFixed(2))),
);

function scaled(step: number, units: string[]): Format {
  return orAbsent((value) => {
    const power = Math.min(units.length - 1, Math.max(0, Math.floor(Math.log(Math.abs(value)) / Math.log(step))));
    return `${rounded(value / step ** power)} ${units[power] ?? ""}`;
  });
}

export const percent = orAbsent((share) => `${whole(share * 100)}%`);
export const watts = scaled(1000, ["W", "kW", "MW"]);
export const memory = scaled(1024, ["MiB", "GiB", "TiB"]);
export const byteRate = scaled(1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]);
export const celsius = orAbsent((value) => `${whole(value)} °C`);
export const megahertz = orAbsent((value) => `${whole(value)} MHz`);
export const hours = orAbsent((seconds) => rounded(seconds / 3600));
export const energy = orAbsent((joules) => scaled(1000, ["Wh", "kWh", "MWh", "GWh"])(joules / 3600));

export const count = (n: number, noun: string): string => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;

export const duration = orAbsent((span) => {
  const seconds = Math.max(0, Math.floor(span));
  const pair = (large: number, name: string, small: number, smallName: string) => {
    const rest = Math.floor((seconds % large) / small);
    return `${Math.floor(seconds / large)} ${name}${rest ? ` ${rest} ${smallName}` : ""}`;
  };
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 86400 ? pair(3600, "h", 60, "min") : pair(86400, "d", 3600, "h");
});

const two = (n: number) => String(n).padStart(2, "0");

/** In the browser's time zone. */
export const dateTime = orAbsent((at) => {
  const date = new Date(at * 1000);
  if (Number.isNaN(date.getTime())) return ABSENT;
  const day = `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())}`;
  return `${day} ${two(date.getHours())}:${two(date.getMinutes())}:${two(date.getSeconds())}`;
});

/** The shortest label for a moment on an axis that spans this many seconds. */
export function axisTime(at: number, span: number): string {
  const text = dateTime(at);
  if (span > 5 * 86400) return text.slice(5, 10);
  if (span > 86400) return text.slice(5, 16);
  return text.slice(11, span > 600 ? 16 : 19);
}

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** "in-service" as "In service". */
export const words = (name: string): string => capitalised(name.replaceAll("-", " "));
