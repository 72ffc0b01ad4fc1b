import { setUpAuction } from './auction.mjs';
import { setUpDigits } from './digits.mjs';
import { setUpPlayground } from './playground.mjs';
import { setUpRace } from './race.mjs';

setUpPlayground();
setUpDigits();
setUpRace();
setUpAuction();
