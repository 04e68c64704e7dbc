// The page around one widget. `?widget=select` names the widget, and `&broken` cuts off its handler.

import { useState } from 'react';
import { createRoot } from 'react-dom/client';

const query = new URLSearchParams(location.search);

export const SIZES = ['Small', 'Large', 'Extra Large'];
export const TOPPINGS = ['Basil', 'Ham', 'Olives', 'Onions'];
export const ROOMS = Array.from({ length: 200 }, (_, index) => `Room ${index + 1}`);
export const PEOPLE = [{ id: 'Cleo', team: 'Red' }, { id: 'Ada', team: 'Blue' }, { id: 'Bo', team: 'Green' }];

/** What each widget holds at the start. */
const INITIAL = {
  select: 'Small', 'long-select': 'Room 1', autocomplete: null, 'multi-select': ['Ham'], chips: ['Ham'], 'date-picker': '2026-11-30',
  slider: 20, switch: false, tree: [], menu: 'nothing', dialog: 'Draft', 'data-grid': [], 'grid-editor': 'Blue',
};

function Page({ Widget, initial }) {
  const [value, setValue] = useState(initial);
  const [saved, setSaved] = useState('');
  const save = () => setSaved(`Saved ${Array.isArray(value) ? value.toSorted().join(' and ') : value}`);
  return (
    <main style={{ width: 480, margin: 40, fontFamily: 'sans-serif' }}>
      <h1>Order</h1>
      <Widget value={value} onChange={query.has('broken') ? () => {} : setValue} />
      {/* A list that is left open covers this button. */}
      <p><button onClick={save}>Save</button></p>
      <p role="status" aria-label="Result">{saved}</p>
    </main>
  );
}

export function show(widgets) {
  const name = query.get('widget');
  createRoot(document.getElementById('root')).render(<Page Widget={widgets[name]} initial={INITIAL[name]} />);
}
