'use client';
import { useEffect } from 'react';
import { compute } from '../../compute.js';
import { report } from '../../report.js';

export default function Page() {
  useEffect(() => void report(compute()), []);
  return null;
}
