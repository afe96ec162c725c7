// The panel of details. The page makes room for it, so it covers nothing.

import { button, type Child, element, fill } from "./dom";
import { briefName } from "./format";

export interface Content {
    title: string;
    parts: Child[];
    /** Called once the parts are in the document and have a width. Returns what undoes its work. */
    mount?: () => () => void;
    onClose?: () => void;
}

export type Fact = [name: string, value: string];

/** A longer name is abridged, and given in full below. */
const longestTitle = 70;

const panel = element("aside.details");
panel.hidden = true;
panel.role = "dialog";
panel.ariaLabel = "Details";
panel.tabIndex = -1;
document.body.append(panel);

let shown: Content | undefined;
let unmount: (() => void) | undefined;
/** What had the focus before the panel took it. */
let opener: Element | null = null;

export function isPanelOpen(): boolean {
    return shown !== undefined;
}

export function closePanel(): void {
    const hadFocus = panel.contains(document.activeElement);
    unmount?.();
    shown?.onClose?.();
    shown = unmount = undefined;
    panel.hidden = true;
    document.body.classList.remove("has-panel");
    if (hadFocus && opener instanceof HTMLElement) opener.focus({ preventScroll: true });
}

/** The focus stays where it is unless the panel `takesFocus`. */
export function openPanel(content: Content, takesFocus = true): void {
    if (!panel.contains(document.activeElement)) opener = document.activeElement;
    unmount?.();
    if (shown?.onClose !== content.onClose) shown?.onClose?.();
    shown = content;
    const title = content.title.length > longestTitle ? briefName(content.title) : content.title;
    const bar = element("div.toolbar", element("h3", title), button("✕", closePanel, "Close"));
    fill(panel, bar, title !== content.title && element("p.path", content.title), ...content.parts);
    panel.hidden = false;
    document.body.classList.add("has-panel");
    panel.scrollTop = 0;
    unmount = content.mount?.();
    if (takesFocus) panel.focus({ preventScroll: true });
}

export function factList(facts: Fact[]): HTMLElement {
    return element("dl", ...facts.flatMap(([name, value]) => [element("dt", name), element("dd", value)]));
}

addEventListener("keydown", (event) => {
    if (event.key === "Escape") closePanel();
});
