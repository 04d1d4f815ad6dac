"""The environments in which the tests run Vulkan programs."""

import platform

from harness import BUILD

PROGRAM = BUILD / "bin/vulkan_program"
LAVAPIPE = {
    "VK_DRIVER_FILES": f"/usr/share/vulkan/icd.d/lvp_icd.{platform.machine()}.json",
    "LP_NUM_THREADS": 1,
    "NODEVICE_SELECT": 1,
}
# An explicit layer lies below kernlap's, so it sees all that kernlap does. It prints what it finds.
VALIDATION = {
    "VK_LAYER_PATH": "/usr/share/vulkan/explicit_layer.d",
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
}


def scripted_gpu(**settings):
    """The top of scripted_vulkan.cpp lists the settings."""
    return {
        "VK_DRIVER_FILES": BUILD / "scripted_vulkan.json",
        "NODEVICE_SELECT": 1,
        "SCRIPTED": ",".join(f"{name}={value}" for name, value in settings.items()),
    }
