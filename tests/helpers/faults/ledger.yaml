model: example/Ledger-1B
template: {file: ledger.jinja}
tokens: {bos: <begin>, eos: <end>, adds_bos: true}
server_args: [--default-chat-template-kwargs, '{"tone": "calm", "enable_thinking": true}']
