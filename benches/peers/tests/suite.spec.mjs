// Two suites of twenty tests, with the same steps and checks as `suite.rs` has for uiproof.
import { expect, test } from '@playwright/test';

const rounds = Array.from({ length: 10 }, (_, at) => at + 1);

for (const round of rounds) {
  test(`classic completes ${round}`, async ({ page }) => {
    await page.goto(`${process.env.FILES}/todomvc/examples/react/`);
    for (const title of ['Buy milk', 'Walk the dog', `Call home ${round}`]) {
      await page.getByPlaceholder('What needs to be done?').fill(title);
      await page.keyboard.press('Enter');
    }
    await page.getByRole('listitem').filter({ hasText: 'Buy milk' }).getByRole('checkbox').check();
    await expect(page.getByText('2 items left')).toBeVisible();
    await page.getByRole('link', { name: 'Active' }).click();
    await expect(page.getByText('Buy milk')).toBeHidden();
  });
}

for (const round of rounds) {
  test(`classic signs in ${round}`, async ({ page }) => {
    await page.goto(`${process.env.DJANGO}/admin/login/?next=/admin/auth/user/`);
    await page.getByRole('textbox', { name: 'Username:' }).fill('admin');
    await page.getByRole('textbox', { name: 'Password:' }).fill('corpus-pass');
    await page.getByRole('button', { name: 'Log in' }).click();
    await expect(page.getByRole('heading', { name: 'Select user to change' })).toBeVisible();
    await expect(page.getByRole('link', { name: `user${String(round).padStart(3, '0')}` })).toBeVisible();
  });
}

for (const round of rounds) {
  test(`components renames ${round}`, async ({ page }) => {
    await page.goto(`${process.env.FILES}/kits/mui.html?widget=dialog`);
    await page.getByRole('button', { name: 'Rename' }).click();
    await page.getByRole('textbox', { name: 'Title' }).fill(`Plan ${round}`);
    await page.getByRole('button', { name: 'Apply' }).click();
    await page.getByRole('button', { name: 'Save' }).click();
    await expect(page.getByRole('status')).toHaveText(`Saved Plan ${round}`);
  });
}

for (const round of rounds) {
  test(`components chooses ${round}`, async ({ page }) => {
    const room = `Room ${15 * round}`;
    await page.goto(`${process.env.FILES}/kits/mui.html?widget=long-select`);
    await page.getByRole('combobox', { name: 'Room' }).click();
    await page.getByRole('option', { name: room, exact: true }).click();
    await page.getByRole('button', { name: 'Save' }).click();
    await expect(page.getByRole('status')).toHaveText(`Saved ${room}`);
  });
}
