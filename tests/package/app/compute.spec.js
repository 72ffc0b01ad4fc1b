test('it computes', () => import('./main.js'), 120_000);
