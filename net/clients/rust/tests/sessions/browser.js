// The page of browser.rs. It speaks the protocol byte by byte, and reports by asking for /said/WORDS.
/* global WebTransport */
const say = (words) => fetch(`/said/${encodeURIComponent(words)}`);
const bytes = (hex) => Uint8Array.from(hex.match(/../g), (pair) => parseInt(pair, 16));
const pause = () => new Promise((resolve) => setTimeout(resolve, 50));

async function drain(readable, take) {
  try {
    for await (const chunk of readable) take(chunk);
  } catch {
    // The session's end is reported by `closed`.
  }
}

async function connect(name, realm, version = 2) {
  const hashes = realm.certificates.map((hex) => ({ algorithm: 'sha-256', value: bytes(hex) }));
  const session = new WebTransport(`https://${realm.quic}/`, realm.pinned ? { serverCertificateHashes: hashes } : {});
  session.closed.then(
    ({ closeCode, reason }) => say(`${name} closed ${closeCode} ${reason}`),
    (error) => say(`${name} failed ${error.message}`),
  );
  await session.ready;
  const stream = await session.createBidirectionalStream();
  const [writer, datagrams] = [stream.writable.getWriter(), session.datagrams.writable.getWriter()];
  const link = { session, writer, datagrams, streamed: 0, packets: 0, longest: 0 };
  drain(stream.readable, (chunk) => (link.streamed += chunk.length));
  drain(session.datagrams.readable, (datagram) => {
    link.packets += 1;
    link.longest = Math.max(link.longest, datagram.length);
  });
  await writer.write(Uint8Array.of(0x54, 0x48, 0x52, 0x47, version, 0, 0, 0, 5, 0, 0, 0, 0, 0));
  return link;
}

const realm = await (await fetch('/realm')).json();
const links = {};
const verbs = {
  connect: async (name, version) => (links[name] = await connect(name, realm, Number(version ?? 2))),
  stream: (name, hex) => links[name].writer.write(bytes(hex)),
  datagram: (name, hex) => links[name].datagrams.write(bytes(hex)),
  leave: (name, code) => links[name].session.close({ closeCode: Number(code) }),
  async hear(name, counter, least) {
    const [link, before] = [links[name], counter === 'packets' ? links[name].packets : 0];
    while (link[counter] < before + Number(least)) await pause();
  },
};
for (let step = 0; ; step += 1) {
  let order;
  while (!(order = await fetch(`/step/${step}`)).ok) await pause();
  const [verb, ...words] = (await order.text()).split(' ');
  await verbs[verb](...words)?.catch(() => {});
  await say(`done ${step}`);
}
