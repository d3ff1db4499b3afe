#!/usr/bin/env bash
# Take a built bundle through a study, in the current folder, which should be empty:
#   check.sh PHOTOGRAPHS PROGRAM...     for example: check.sh eyes wine VesselGUI/vesselgui.exe
set -euo pipefail
cp -r "$1" eyes
shift
vesselgui() { true | "${program[@]}" "$@" 2>&1 | cat; } # Wine needs pipes
program=("$@")

vesselgui segment eyes --out segmented --overlays --artery-vein
vesselgui segment eyes --out corrected --model pcrtam-net --threshold 0.2
vesselgui import eyes corrected/masks --approve
vesselgui finetune eyes --seconds 45 --save tuned.safetensors
vesselgui measure eyes --out eyes.csv --reports reports
vesselgui export eyes --out exported --photographs
vesselgui compare segmented exported --out compared
ls -s tuned.safetensors eyes.csv reports/*.pdf exported/manifest.csv
