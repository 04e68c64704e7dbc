// Dropping files on an element. A page cannot make files from paths, so the browser puts them into a field of ours.

import { targetOf } from './aim.js';
import { hitAt } from './dom.js';
import { send } from './session.js';

/** @type {{ host: Element, field: HTMLInputElement } | null} */
let carrier = null;

/** A file field for the adapter to fill. Some protocols reach only elements that are in the document. */
export function fieldForDrop() {
  carrier?.host.remove();
  const [host, field] = [document.createElement('span'), document.createElement('input')];
  Object.assign(field, { type: 'file', multiple: true, hidden: true });
  for (const type of ['input', 'change']) field.addEventListener(type, event => event.stopPropagation());
  host.attachShadow({ mode: 'closed' }).append(field);
  document.documentElement.append(host);
  carrier = { host, field };
  return field;
}

/**
 * Drags the files of `fieldForDrop` over a target, and drops them if the page accepts them there.
 * @param {import('./aim.js').Wanted} wanted
 */
export async function dropFiles(wanted) {
  const dataTransfer = new DataTransfer();
  for (const file of carrier?.field.files ?? []) dataTransfer.items.add(file);
  carrier?.host.remove();
  carrier = null;
  const element = targetOf(wanted)?.element;
  if (!element) return { obstacle: 'changed' };
  const box = element.getBoundingClientRect();
  const [clientX, clientY] = [box.left + box.width / 2, box.top + box.height / 2];
  /** @type {(type: string) => boolean} Whether the page cancelled the event, which is how it says yes. */
  const accepts = type => {
    const event = new DragEvent(type, { bubbles: true, cancelable: true, composed: true, clientX, clientY, dataTransfer });
    // A zone may lay a cover over itself once the drag has entered it.
    return !(hitAt(clientX, clientY) ?? element).dispatchEvent(event);
  };
  send('mark');
  accepts('dragenter');
  await new Promise(resolve => setTimeout(resolve));
  if (!accepts('dragover')) {
    accepts('dragleave');
    return { next: 'refused' };
  }
  accepts('drop');
  return { next: 'dropped' };
}
