"""Runs two WGSL kernels through wgpu, three times each, and prints their result."""

import array

import wgpu

SOURCE = """
@group(0) @binding(0) var<storage, read_write> values: array<u32>;
@compute @workgroup_size(8)
fn double_all(@builtin(global_invocation_id) id: vec3<u32>) { values[id.x] *= 2u; }
@compute @workgroup_size(8)
fn add_one(@builtin(global_invocation_id) id: vec3<u32>) { values[id.x] += 1u; }
"""

device = wgpu.gpu.request_adapter_sync().request_device_sync()
module = device.create_shader_module(code=SOURCE)
values = device.create_buffer_with_data(
    data=array.array("I", range(16)), usage=wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC
)
for entry_point in ("double_all", "add_one"):
    pipeline = device.create_compute_pipeline(
        layout="auto", compute={"module": module, "entry_point": entry_point}
    )
    binding = {"binding": 0, "resource": {"buffer": values, "offset": 0, "size": values.size}}
    group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=[binding])
    encoder = device.create_command_encoder()
    compute = encoder.begin_compute_pass()
    compute.set_pipeline(pipeline)
    compute.set_bind_group(0, group)
    for _ in range(3):
        compute.dispatch_workgroups(2)
    compute.end()
    device.queue.submit([encoder.finish()])
print(device.queue.read_buffer(values).cast("I").tolist())
