pipeline: { name: routes }
nodes: [{type: sorce}]
