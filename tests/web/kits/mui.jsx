// MUI's widgets, written as its manual shows them.

import {
  Autocomplete, Button, Dialog, DialogActions, DialogContent, DialogTitle, FormControl, FormControlLabel, InputLabel, Menu, MenuItem,
  Select, Slider, Switch, TextField,
} from '@mui/material';
import { DataGrid } from '@mui/x-data-grid';
import { AdapterDayjs } from '@mui/x-date-pickers/AdapterDayjs';
import { DatePicker } from '@mui/x-date-pickers/DatePicker';
import { LocalizationProvider } from '@mui/x-date-pickers/LocalizationProvider';
import { SimpleTreeView, TreeItem } from '@mui/x-tree-view';
import dayjs from 'dayjs';
import { useState } from 'react';
import { PEOPLE, ROOMS, SIZES, TOPPINGS, show } from './page.jsx';

const list = (label, options, multiple) => ({ value, onChange }) => (
  <FormControl fullWidth>
    <InputLabel id="label">{label}</InputLabel>
    <Select labelId="label" label={label} multiple={multiple} value={value} onChange={event => onChange(event.target.value)}>
      {options.map(name => <MenuItem key={name} value={name}>{name}</MenuItem>)}
    </Select>
  </FormControl>
);

const search = (label, options, multiple) => ({ value, onChange }) => (
  <Autocomplete options={options} multiple={multiple} value={value} onChange={(_, chosen) => onChange(chosen)}
    renderInput={params => <TextField {...params} label={label} />} />
);

show({
  select: list('Size', SIZES),
  'long-select': list('Room', ROOMS),
  'multi-select': list('Toppings', TOPPINGS, true),
  autocomplete: search('Room', ROOMS),
  chips: search('Toppings', TOPPINGS, true),
  'date-picker': ({ value, onChange }) => {
    const [initial] = useState(dayjs(value));
    return (
      <LocalizationProvider dateAdapter={AdapterDayjs}>
        <DatePicker label="Arrival" defaultValue={initial} onChange={date => onChange(date?.format('YYYY-MM-DD'))} />
      </LocalizationProvider>
    );
  },
  slider: ({ value, onChange }) => <Slider aria-label="Volume" value={value} onChange={(_, now) => onChange(now)} />,
  switch: ({ value, onChange }) => <FormControlLabel label="Alerts" control={<Switch checked={value} onChange={(_, on) => onChange(on)} />} />,
  tree: ({ value, onChange }) => (
    <SimpleTreeView aria-label="Pages" expandedItems={value} onExpandedItemsChange={(_, open) => onChange(open)}>
      <TreeItem itemId="News" label="News"><TreeItem itemId="May" label="May" /></TreeItem>
      <TreeItem itemId="Guides" label="Guides"><TreeItem itemId="Install" label="Install" /></TreeItem>
    </SimpleTreeView>
  ),
  menu: ({ onChange }) => {
    const [anchor, setAnchor] = useState(null);
    return (
      <>
        <Button aria-haspopup="true" aria-expanded={anchor ? 'true' : undefined} onClick={event => setAnchor(event.currentTarget)}>Actions</Button>
        <Menu anchorEl={anchor} open={Boolean(anchor)} onClose={() => setAnchor(null)}>
          {['Copy', 'Archive'].map(name => <MenuItem key={name} onClick={() => { onChange(name); setAnchor(null); }}>{name}</MenuItem>)}
        </Menu>
      </>
    );
  },
  dialog: ({ value, onChange }) => {
    const [open, setOpen] = useState(false);
    const [text, setText] = useState(value);
    return (
      <>
        <Button onClick={() => setOpen(true)}>Rename</Button>
        <Dialog open={open} onClose={() => setOpen(false)}>
          <DialogTitle>New name</DialogTitle>
          <DialogContent><TextField label="Title" margin="dense" value={text} onChange={event => setText(event.target.value)} /></DialogContent>
          <DialogActions><Button onClick={() => { onChange(text); setOpen(false); }}>Apply</Button></DialogActions>
        </Dialog>
      </>
    );
  },
  'data-grid': ({ value, onChange }) => (
    <DataGrid rows={PEOPLE} columns={[{ field: 'id', headerName: 'Name', width: 160 }, { field: 'team', headerName: 'Team' }]} checkboxSelection
      rowSelectionModel={{ type: 'include', ids: new Set(value) }} onRowSelectionModelChange={({ ids }) => onChange([...ids])} />
  ),
  'grid-editor': ({ value, onChange }) => (
    <DataGrid rows={[{ id: 'Ada', team: value }]} processRowUpdate={row => { onChange(row.team); return row; }}
      columns={[{ field: 'id', headerName: 'Name' }, { field: 'team', headerName: 'Team', editable: true, type: 'singleSelect', valueOptions: ['Red', 'Blue', 'Green'] }]} />
  ),
});
