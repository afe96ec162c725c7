export type Child = Node | string | false | undefined;

/** `kind` is a tag's name, then any classes, each after a dot. Strings become text, never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
    kind: Tag | `${Tag}.${string}`,
    ...children: Child[]
): HTMLElementTagNameMap[Tag] {
    const [tag, ...classes] = kind.split(".");
    const made = document.createElement(tag as Tag);
    made.classList.add(...classes);
    fill(made, ...children);
    return made;
}

export function fill(parent: Element, ...children: Child[]): void {
    parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

export function button(text: string, action: () => void, explanation?: string): HTMLButtonElement {
    const made = element("button", text);
    made.addEventListener("click", action);
    if (explanation !== undefined) made.title = made.ariaLabel = explanation;
    return made;
}

export function link(text: string, address: string): HTMLAnchorElement {
    return Object.assign(element("a", text), { href: address });
}

export type Matcher = (name: string) => boolean;

/** Case is ignored. The term is plain text, since C++ names are full of operators, unless it is /a regex/. */
function matcherOf(term: string): Matcher {
    if (term.length > 2 && term.startsWith("/") && term.endsWith("/")) {
        try {
            const pattern = new RegExp(term.slice(1, -1), "i");
            return (name) => pattern.test(name);
        } catch {
            // Half typed, or a path: plain text will do.
        }
    }
    const lower = term.toLowerCase();
    return (name) => name.toLowerCase().includes(lower);
}

/** `changed` gets no matcher when the box is empty. */
export function searchBox(prompt: string, changed: (matches?: Matcher) => void): HTMLInputElement {
    const box = Object.assign(element("input"), { type: "search", placeholder: prompt, spellcheck: false });
    box.ariaLabel = prompt;
    box.title = "Text, or /a regular expression/";
    box.addEventListener("input", () => changed(box.value === "" ? undefined : matcherOf(box.value)));
    return box;
}

/** As if the user had typed it. */
export function setSearch(box: HTMLInputElement, text: string): void {
    if (box.value === text) return;
    box.value = text;
    box.dispatchEvent(new Event("input"));
}

/** Enter steps by 1, and with Shift by -1. */
export function stepOnEnter(box: HTMLInputElement, step: (direction: number) => void): void {
    box.addEventListener("keydown", (event) => {
        if (event.key === "Enter" && !event.isComposing) step(event.shiftKey ? -1 : 1);
    });
}

/** Calls back at once, so `target` must be in the document, and then whenever its width has changed. */
export function followWidth(target: HTMLElement, resized: (width: number) => void): void {
    let known = target.clientWidth;
    resized(known);
    const check = (): void => {
        if (target.clientWidth !== known && target.clientWidth > 0) resized((known = target.clientWidth));
    };
    // Changing the size within the observer's own call is reported as an error.
    new ResizeObserver(() => requestAnimationFrame(check)).observe(target);
}

export function clamp(value: number, min: number, max: number): number {
    return Math.max(min, Math.min(max, value));
}
