const CIRCLE = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";

/** Strokes on a square of 24. The four verdicts differ in outline as well as in their marks. */
const PATHS = {
  healthy: `${CIRCLE}M8 12.5l2.8 2.7L16 9.5`,
  warn: "M12 3.5 2.5 20h19zM12 10v4M12 17v.01",
  drain: "M8.3 3h7.4L21 8.3v7.4L15.7 21H8.3L3 15.7V8.3zM9 9l6 6M15 9l-6 6",
  unknown: "M12 2l10 10-10 10L2 12zM9.8 10a2.2 2.2 0 1 1 3.2 2c-.7 .4-1 .8-1 1.3M12 16.2v.01",
  info: `${CIRCLE}M12 11v5M12 8v.01`,
  clock: `${CIRCLE}M12 7v5l3 2`,
  overview: "M4 4h7v9H4zM15 4h5v5h-5zM15 13h5v7h-5zM4 17h7v3H4z",
  map: "M4 4h16v16H4zM4 9.3h16M4 14.7h16M9.3 4v16M14.7 4v16",
  node: "M3 4h18v6H3zM3 14h18v6H3zM7 7v.01M7 17v.01",
  gpu: "M6 6h12v12H6zM10 10h4v4h-4zM9 2v4M15 2v4M9 18v4M15 18v4M2 9h4M2 15h4M18 9h4M18 15h4",
  incident: "M6 16v-6a6 6 0 0 1 12 0v6l2 2H4zM10 21h4",
  silence: "M6 16v-6c0-1 .2-1.8 .6-2.6M10 4.3A6 6 0 0 1 18 10v3M6 16l-2 2h13M10 21h4M3 3l18 18",
  job: "M4 4v16h16M9 16v-5M13.5 16V7M18 16v-3",
  peers: "M2 12h4l3-8 6 16 3-8h4",
  lab: "M9 3h6M10 3v6l-5.5 10.5A1 1 0 0 0 5.4 21h13.2a1 1 0 0 0 .9-1.5L14 9V3M7 15h10",
  audit: "M6 3h9l4 4v14H6zM9.5 11h6M9.5 16h6",
  user: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4.5 21a7.5 6 0 0 1 15 0",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l5 5",
  light:
    "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.4 1.4M17.6 17.6 19 19M5 19l1.4-1.4M17.6 6.4 19 5",
  dark: "M20.5 14A8.5 8.5 0 1 1 10 3.5a7 7 0 0 0 10.5 10.5z",
  menu: "M4 6h16M4 12h16M4 18h16",
  leave: "M10 4H4v16h6M9 12h12M17 8l4 4-4 4",
  pause: "M8 5v14M16 5v14",
  play: "M7 4.5v15L19 12z",
  auto: "M20 11a8 8 0 0 0-14.5-3.5M5 3v5h5M4 13a8 8 0 0 0 14.5 3.5M19 21v-5h-5",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M4 20h16",
  close: "M6 6l12 12M18 6 6 18",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
