// Makes a device fail as real ones do.

const [MAP_READ, COPY_DST] = [1, 8];

export function afterNextSubmit({ queue }, act) {
  const submit = queue.submit.bind(queue);
  queue.submit = (commands) => {
    queue.submit = submit;
    submit(commands);
    act();
  };
}

/**
 * While `work` runs, the device has no memory for `count` new buffers, but for those that are read
 * back. Each is invalid, so no submit that uses one runs. A run that needs none is refused as well.
 */
export async function withoutMemory(device, work, count = Infinity) {
  const names = ['createBuffer', 'pushErrorScope', 'popErrorScope'];
  const own = Object.fromEntries(names.map((name) => [name, device[name].bind(device)]));
  const createCommandEncoder = device.createCommandEncoder.bind(device);
  const scopes = [];
  const refuse = (descriptor = { size: 16, usage: COPY_DST }) => {
    scopes.findLast(({ filter }) => filter === 'out-of-memory').hasFailed = true;
    const buffer = own.createBuffer(descriptor);
    buffer.destroy();
    return buffer;
  };
  device.pushErrorScope = (filter) => (scopes.push({ filter }), own.pushErrorScope(filter));
  device.popErrorScope = () => {
    const { hasFailed } = scopes.pop();
    return own
      .popErrorScope()
      .then((error) => (hasFailed ? { message: 'no memory is left' } : error));
  };
  device.createBuffer = (descriptor) => {
    if (descriptor.usage & MAP_READ || count-- <= 0) return own.createBuffer(descriptor);
    if (descriptor.mappedAtCreation) throw new RangeError('no memory is left to map');
    return refuse(descriptor);
  };
  device.createCommandEncoder = () => {
    const encoder = createCommandEncoder();
    const beginComputePass = encoder.beginComputePass.bind(encoder);
    encoder.beginComputePass = () => {
      if (count-- > 0) encoder.clearBuffer(refuse());
      return beginComputePass();
    };
    return encoder;
  };
  try {
    return await work();
  } finally {
    Object.assign(device, own, { createCommandEncoder });
  }
}
