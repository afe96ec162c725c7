// The package has no types of its own. These are of the part that the page uses.
declare module "d3-flame-graph" {
    import type { Selection } from "d3-selection";

    export interface Frame<Data> {
        data: Data;
        parent: Frame<Data> | null;
        depth: number;
        /** Its edges, as shares of the width. They are equal for a frame that a zoom hides. */
        x0: number;
        x1: number;
        descendants(): Frame<Data>[];
    }

    export interface Tooltip<Data> {
        (): void;
        show(event: MouseEvent, frame: Frame<Data>): void;
        hide(): void;
    }

    export interface FlameGraph<Data> {
        (selection: Selection<HTMLDivElement, Data, null, undefined>): void;
        width(pixels: number): this;
        cellHeight(pixels: number): this;
        minFrameSize(pixels: number): this;
        inverted(isRootAtTop: boolean): this;
        resetHeightOnZoom(resets: boolean): this;
        transitionDuration(milliseconds: number): this;
        tooltip(tooltip: Tooltip<Data>): this;
        onClick(handler: (frame: Frame<Data>) => void): this;
        setColorMapper(mapper: (frame: Frame<Data>) => string): this;
        update(): this;
        /** The root's id is 0. */
        findById(id: number): Frame<Data> | null;
        zoomTo(frame: Frame<Data>): void;
        resetZoom(): void;
        destroy(): this;
    }

    export default function flamegraph<Data>(): FlameGraph<Data>;
}
