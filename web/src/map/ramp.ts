import type { MapMeasure } from "../api/fleet_types";
import { themeValue } from "../theme";

export interface Shade {
  fill: string;
  ink: string;
}

const STEPS = 24;

const channels = (hex: string) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

function luminance(rgb: number[]): number {
  const [red = 0, green = 0, blue = 0] = rgb.map((channel) => (channel / 255) ** 2.2);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/** From the least to the most. The themes' ramps run one way in lightness, so they read without their hues. */
export function rampOf(measure: MapMeasure): Shade[] {
  const stops = themeValue(`ramp-${measure}`)
    .split(/\s*,\s*/)
    .map(channels);
  return Array.from({ length: STEPS }, (_, step) => {
    const at = (step / (STEPS - 1)) * (stops.length - 1);
    const [low = [], high = low] = stops.slice(Math.floor(at));
    const rgb = low.map((channel, i) => Math.round(channel + ((high[i] ?? 0) - channel) * (at % 1)));
    return { fill: `rgb(${rgb.join(" ")})`, ink: luminance(rgb) > 0.18 ? "#000" : "#fff" };
  });
}
