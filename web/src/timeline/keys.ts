import { view } from "../view";

const actions = new Map<string, () => void>();
for (const key of ["w", "+", "="]) actions.set(key, () => view.zoom(1.5));
for (const key of ["s", "-"]) actions.set(key, () => view.zoom(1 / 1.5));
for (const key of ["a", "arrowleft"]) actions.set(key, () => view.pan(-0.15));
for (const key of ["d", "arrowright"]) actions.set(key, () => view.pan(0.15));
actions.set("0", () => view.showAll());

/** A Cyrillic or a French layout has other characters on these keys, so there the key's place counts. */
function keyOf({ key, code }: KeyboardEvent): string {
    const isAscii = /^[ -~]$/.test(key);
    const place = /^(?:Key|Digit|Numpad)(.)$/.exec(code)?.[1];
    return (isAscii || key.startsWith("Arrow") ? key : (place ?? key)).toLowerCase();
}

function isInSight(area: HTMLElement): boolean {
    const { top, bottom } = area.getBoundingClientRect();
    return bottom > (document.querySelector("header")?.offsetHeight ?? 0) && top < innerHeight;
}

/** The keys work while `area` is in sight. Arrows, which also scroll, need the pointer or the focus there. */
export function followKeys(area: HTMLElement): void {
    addEventListener("keydown", (event) => {
        const key = keyOf(event);
        const action = actions.get(key);
        if (action === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
        if (event.target instanceof HTMLInputElement) return;
        if (!(key.startsWith("arrow") ? area.matches(":hover, :focus-within") : isInSight(area))) return;
        action();
        event.preventDefault();
    });
}
