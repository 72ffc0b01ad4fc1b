import manifest from '../../package.json' with { type: 'json' };
import { setUpAuction } from './auction.mjs';
import { setUpDigits } from './digits.mjs';
import { byId } from './dom.mjs';
import { setUpMeaning } from './meaning.mjs';
import { setUpPlayground } from './playground/panel.mjs';
import { setUpRace } from './race.mjs';

byId('install').textContent = `npm install ./${manifest.name}-${manifest.version}.tgz`;
setUpPlayground();
setUpDigits();
setUpMeaning();
setUpRace();
setUpAuction();
