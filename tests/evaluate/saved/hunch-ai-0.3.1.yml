judgment: triage
model: jev-1.13.0
source: rows.csv
key: id
state: [text]
questions:
  urgent: {type: noul, instructions: "Urgent?", gold: gold, act: 0.8}
  team: {type: choice, instructions: "Team?", criteria: {billing: Money, tech: Bugs}, gold: team_gold}
tests:
  team: {min_accuracy: 0.99, order_stability: {sample: 4}}
metrics:
  pressing: {rule: "urgent == 'yes'"}
examples:
  - {row: {text: help}, expect: {urgent: "yes"}}
