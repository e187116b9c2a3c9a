from typing import Annotated

import typer


def command(
    device: Annotated[int, typer.Option(min=0, help="The GPU, as CUDA numbers it.")] = 0,
    forget: Annotated[
        bool, typer.Option("--forget", help="Drop every stored calibration, and measure nothing.")
    ] = False,
) -> None:
    """Measure this GPU's integer rates, bandwidths and latencies, for later estimates to use.

    It takes a few seconds, needs only the driver, and should have the GPU to itself.

    Example: sassline calibrate --device 1
    """
    from sassline.ncu.install import refresh_calibration
    from sassline.settings.calibration import benchmarks, store
    from sassline.settings.calibration.driver import Gpu
    from sassline.settings.calibration.rates import RATES

    devices = {} if forget else store.stored_devices()
    if not forget:
        gpu = Gpu(device)
        devices[gpu.name] = benchmarks.measure(gpu)
        print(gpu.name)
        for name, rate in devices[gpu.name].items():
            print(f"  {name:<10} {rate:.3g} {RATES[name].unit}")
    store.save_devices(devices)
    for path in (store.calibration_path(), *refresh_calibration()):
        print(f"Updated {path}")
