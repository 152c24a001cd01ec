// Paged lists that are read again and again, to stay true.

/** Reads the newest items of a list. get is given a path and returns a page, whose items are in a field. */
export async function readList(get, path, field, wanted) {
  const items = [];
  let cursor;
  do {
    const limit = Math.min(wanted - items.length, 100);
    const page = await get(`${path}?${new URLSearchParams({ limit, ...(cursor && { cursor }) })}`);
    items.push(...page[field]);
    cursor = page.next_cursor;
  } while (cursor && items.length < wanted);
  return { items, more: Boolean(cursor) };
}

/** Shows rows that each have a data-code. A row that has not changed is left alone, and the focus stays on its link. */
export function showRows(list, rows) {
  const focused = list.contains(document.activeElement) && document.activeElement.closest("li").dataset.code;
  rows.forEach((row, i) => {
    const old = list.children[i];
    if (!old) list.append(row);
    else if (!old.isEqualNode(row)) old.replaceWith(row);
  });
  while (list.children.length > rows.length) list.lastChild.remove();
  if (focused && !list.contains(document.activeElement)) list.querySelector(`[data-code="${focused}"] button`)?.focus({ preventScroll: true });
}
