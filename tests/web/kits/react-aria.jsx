// React Aria's components, written as its manual shows them. They come without styles, which are in `unstyled.css`.

import { parseDate } from '@internationalized/date';
import { useState } from 'react';
import {
  Button, Calendar, CalendarCell, CalendarGrid, Cell, Checkbox, Column, ComboBox, DateInput, DatePicker, DateSegment, Dialog, DialogTrigger,
  Group, Heading, Input, Label, ListBox, ListBoxItem, Menu, MenuItem, MenuTrigger, Modal, ModalOverlay, Popover, Row, Select, SelectValue,
  Slider, SliderOutput, SliderThumb, SliderTrack, Switch, Table, TableBody, TableHeader, TextField, Tree, TreeItem, TreeItemContent,
} from 'react-aria-components';
import { PEOPLE, ROOMS, SIZES, TOPPINGS, show } from './page.jsx';

const Options = ({ names }) => (
  <Popover className="pop-up"><ListBox>{names.map(name => <ListBoxItem key={name} id={name}>{name}</ListBoxItem>)}</ListBox></Popover>
);

const list = (label, names, selectionMode) => props => (
  <Select selectionMode={selectionMode} {...props}>
    <Label>{label}</Label>
    <Button><SelectValue /><span aria-hidden="true">▼</span></Button>
    <Options names={names} />
  </Select>
);

const Page = ({ name, children }) => (
  <TreeItem id={name} textValue={name}>
    <TreeItemContent>{children && <Button slot="chevron">▸</Button>}{name}</TreeItemContent>
    {children}
  </TreeItem>
);

const Tick = () => <Checkbox slot="selection"><span className="thumb" /></Checkbox>;

show({
  select: list('Size', SIZES),
  'long-select': list('Room', ROOMS),
  'multi-select': list('Toppings', TOPPINGS, 'multiple'),
  autocomplete: props => (
    <ComboBox {...props}><Label>Room</Label><Input /><Button>▼</Button><Options names={ROOMS} /></ComboBox>
  ),
  'date-picker': ({ value, onChange }) => (
    <DatePicker value={value ? parseDate(value) : null} onChange={date => onChange(date?.toString())}>
      <Label>Arrival</Label>
      <Group><DateInput>{segment => <DateSegment segment={segment} />}</DateInput><Button>▼</Button></Group>
      <Popover className="pop-up"><Dialog><Calendar><CalendarGrid>{date => <CalendarCell date={date} />}</CalendarGrid></Calendar></Dialog></Popover>
    </DatePicker>
  ),
  slider: props => (
    <Slider {...props}><Label>Volume</Label><SliderOutput /><SliderTrack className="track"><SliderThumb className="thumb" /></SliderTrack></Slider>
  ),
  switch: ({ value, onChange }) => <Switch isSelected={value} onChange={onChange}><span className="thumb" />Alerts</Switch>,
  tree: ({ value, onChange }) => (
    <Tree aria-label="Pages" expandedKeys={value} onExpandedChange={open => onChange([...open])}>
      <Page name="News"><Page name="May" /></Page>
      <Page name="Guides"><Page name="Install" /></Page>
    </Tree>
  ),
  menu: ({ onChange }) => (
    <MenuTrigger>
      <Button>Actions</Button>
      <Popover className="pop-up">
        <Menu onAction={name => onChange(name)}>{['Copy', 'Archive'].map(name => <MenuItem key={name} id={name}>{name}</MenuItem>)}</Menu>
      </Popover>
    </MenuTrigger>
  ),
  dialog: ({ value, onChange }) => {
    const [text, setText] = useState(value);
    return (
      <DialogTrigger>
        <Button>Rename</Button>
        <ModalOverlay className="backdrop">
          <Modal className="dialog">
            <Dialog>
              <Heading slot="title">New name</Heading>
              <TextField value={text} onChange={setText}><Label>Title</Label><Input /></TextField>
              <Button slot="close" onPress={() => onChange(text)}>Apply</Button>
            </Dialog>
          </Modal>
        </ModalOverlay>
      </DialogTrigger>
    );
  },
  'data-grid': ({ value, onChange }) => {
    const [order, setOrder] = useState();
    const people = order ? PEOPLE.toSorted((a, b) => a.id.localeCompare(b.id)) : PEOPLE;
    return (
      <Table aria-label="People" selectionMode="multiple" selectedKeys={value} onSelectionChange={keys => onChange([...keys])}
        sortDescriptor={order} onSortChange={setOrder}>
        <TableHeader><Column><Tick /></Column><Column id="name" isRowHeader allowsSorting>Name</Column><Column>Team</Column></TableHeader>
        <TableBody items={people}>{({ id, team }) => <Row><Cell><Tick /></Cell><Cell>{id}</Cell><Cell>{team}</Cell></Row>}</TableBody>
      </Table>
    );
  },
});
