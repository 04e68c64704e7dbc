// Ant Design's widgets, written as its manual shows them.

import { AutoComplete, Button, DatePicker, Dropdown, Form, Input, Modal, Select, Slider, Switch, Table, Tree } from 'antd';
import dayjs from 'dayjs';
import { useState } from 'react';
import { PEOPLE, ROOMS, SIZES, TOPPINGS, show } from './page.jsx';

const Field = ({ label, children }) => <Form layout="vertical"><Form.Item label={label} htmlFor="field">{children}</Form.Item></Form>;
const optionsOf = names => names.map(name => ({ value: name, label: name }));
const list = (label, names, more) => props => <Field label={label}><Select id="field" options={optionsOf(names)} {...more} {...props} /></Field>;

show({
  select: list('Size', SIZES),
  'long-select': list('Room', ROOMS),
  'multi-select': list('Toppings', TOPPINGS, { mode: 'multiple', showSearch: false }),
  chips: list('Toppings', TOPPINGS, { mode: 'multiple' }),
  autocomplete: ({ onChange }) => (
    <Field label="Room"><AutoComplete id="field" options={optionsOf(ROOMS)} showSearch={{ filterOption: true }} onSelect={onChange} /></Field>
  ),
  'date-picker': ({ value, onChange }) => (
    <Field label="Arrival"><DatePicker id="field" value={dayjs(value)} onChange={(_, text) => onChange(text)} /></Field>
  ),
  slider: props => <Slider ariaLabelForHandle="Volume" {...props} />,
  switch: ({ value, onChange }) => <Field label="Alerts"><Switch id="field" checked={value} onChange={on => onChange(on)} /></Field>,
  tree: ({ value, onChange }) => (
    <Tree aria-label="Pages" expandedKeys={value} onExpand={open => onChange(open)} treeData={[
      { key: 'News', title: 'News', children: [{ key: 'May', title: 'May' }] },
      { key: 'Guides', title: 'Guides', children: [{ key: 'Install', title: 'Install' }] },
    ]} />
  ),
  menu: ({ onChange }) => (
    <Dropdown trigger={['click']} menu={{ items: ['Copy', 'Archive'].map(key => ({ key, label: key })), onClick: ({ key }) => onChange(key) }}>
      <Button>Actions</Button>
    </Dropdown>
  ),
  dialog: ({ value, onChange }) => {
    const [open, setOpen] = useState(false);
    const [text, setText] = useState(value);
    return (
      <>
        <Button onClick={() => setOpen(true)}>Rename</Button>
        <Modal title="New name" open={open} okText="Apply" onOk={() => { onChange(text); setOpen(false); }} onCancel={() => setOpen(false)}>
          <Field label="Title"><Input id="field" value={text} onChange={event => setText(event.target.value)} /></Field>
        </Modal>
      </>
    );
  },
  'data-grid': ({ value, onChange }) => (
    <Table rowKey="id" dataSource={PEOPLE} rowSelection={{ selectedRowKeys: value, onChange: keys => onChange(keys) }}
      columns={[{ dataIndex: 'id', title: 'Name', sorter: (a, b) => a.id.localeCompare(b.id) }, { dataIndex: 'team', title: 'Team' }]} />
  ),
});
