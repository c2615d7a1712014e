#!/usr/bin/env node
import './bin.cjs';
