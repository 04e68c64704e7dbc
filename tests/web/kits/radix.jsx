// Radix's primitives, written as its manual shows them. They come without styles, which are in `unstyled.css`.

import { Dialog, DropdownMenu, Select, Slider, Switch } from 'radix-ui';
import { useState } from 'react';
import { ROOMS, SIZES, show } from './page.jsx';

const list = (label, options) => ({ value, onChange }) => (
  <form>
    <label htmlFor="field">{label}</label>
    <Select.Root value={value} onValueChange={onChange}>
      <Select.Trigger id="field"><Select.Value /><Select.Icon /></Select.Trigger>
      <Select.Portal>
        <Select.Content className="pop-up">
          <Select.ScrollUpButton>▲</Select.ScrollUpButton>
          <Select.Viewport>
            {options.map(name => <Select.Item key={name} value={name}><Select.ItemText>{name}</Select.ItemText></Select.Item>)}
          </Select.Viewport>
          <Select.ScrollDownButton>▼</Select.ScrollDownButton>
        </Select.Content>
      </Select.Portal>
    </Select.Root>
  </form>
);

show({
  select: list('Size', SIZES),
  'long-select': list('Room', ROOMS),
  slider: ({ value, onChange }) => (
    <Slider.Root className="track" value={[value]} onValueChange={([now]) => onChange(now)}>
      <Slider.Track><Slider.Range /></Slider.Track>
      <Slider.Thumb className="thumb" aria-label="Volume" />
    </Slider.Root>
  ),
  switch: ({ value, onChange }) => (
    <form>
      <label htmlFor="field">Alerts</label>
      <Switch.Root id="field" checked={value} onCheckedChange={onChange}><Switch.Thumb className="thumb" /></Switch.Root>
    </form>
  ),
  menu: ({ onChange }) => (
    <DropdownMenu.Root>
      <DropdownMenu.Trigger>Actions</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content className="pop-up">
          {['Copy', 'Archive'].map(name => <DropdownMenu.Item key={name} onSelect={() => onChange(name)}>{name}</DropdownMenu.Item>)}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  ),
  dialog: ({ value, onChange }) => {
    const [text, setText] = useState(value);
    return (
      <Dialog.Root>
        <Dialog.Trigger>Rename</Dialog.Trigger>
        <Dialog.Portal>
          <Dialog.Overlay className="backdrop" />
          <Dialog.Content className="dialog" aria-describedby={undefined}>
            <Dialog.Title>New name</Dialog.Title>
            <label>Title <input value={text} onChange={event => setText(event.target.value)} /></label>
            <Dialog.Close onClick={() => onChange(text)}>Apply</Dialog.Close>
          </Dialog.Content>
        </Dialog.Portal>
      </Dialog.Root>
    );
  },
});
