// The mouse and the finger, on a transcript that is being corrected.

export function pointAt(list, cursor, signal, { moved, clicked, twice }) {
  let aimed;

  // The first press decides the word. It may close a field, and then the text moves under it.
  function onPress(event) {
    const { target, shiftKey, detail } = event;
    if (detail > 1) return aimed && event.preventDefault();
    const place = event.button === 0 && !target.closest(".typing") && cursor.placeOf(target);
    const named =
      place &&
      (target.matches(".speaker, .facts, .translation") || cursor.spanAt(place) === target);
    aimed = named && !shiftKey && target;
    if (named && shiftKey) event.preventDefault();
    if (named) cursor.move(place, { extend: shiftKey, focus: false });
    moved();
  }

  function onRelease({ detail }) {
    if (!aimed || cursor.selecting) return;
    if (detail === 2) twice();
    else if (detail === 1 && !aimed.matches(".translation")) clicked(aimed);
  }

  function onSelection() {
    const selection = getSelection();
    if (selection.isCollapsed || document.activeElement.matches("textarea, input")) return;
    const range = selection.getRangeAt(0);
    const touched = (node) => range.intersectsNode(node);
    const spans = list.nodes.filter(touched).flatMap((node) => node.spans.filter(touched));
    if (!spans.length) return;
    cursor.move(cursor.placeOf(spans[0]), { focus: false });
    cursor.move(cursor.placeOf(spans.at(-1)), { extend: true, focus: false });
    moved();
  }

  addEventListener("mousedown", onPress, { signal });
  addEventListener("mouseup", onRelease, { signal });
  document.addEventListener("selectionchange", onSelection, { signal });
}
