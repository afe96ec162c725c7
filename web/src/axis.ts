import type uPlot from "uplot";

import { font, style } from "./theme";

/** The look that all charts' axes share. Colours are asked for at each drawing, so they follow the theme. */
export function axis(options: uPlot.Axis): uPlot.Axis {
    return {
        font: font(),
        stroke: () => style("faint"),
        grid: { stroke: () => style("grid"), width: 1 },
        ticks: { show: false },
        ...options,
    };
}
