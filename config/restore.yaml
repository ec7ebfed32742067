# The node's parameters at their defaults. docs/node.md describes each.
/**:
  ros__parameters:
    model: hybrur-rt
    backend: auto             # auto, tensorrt, cuda or cpu
    threads: 0
    strength: 1.0             # 0 gives the input back
    clarity: 0.0              # 1 gives the most local contrast
    mask_file: ""             # a picture, black on what is to be left out
    smoothing: 1.0            # seconds
    hold_water: false
    water_file: ""            # from --save-water

    transport: auto           # auto, raw or compressed
    input_qos: auto           # auto, reliable or best_effort
    significant_bits: 0       # 0 recognises 10, 12 and 16
    calibration_file: ""      # a path, file://... or package://...
    calibration_camera: ""
    stream: ""                # udp://0.0.0.0:PORT, rtsp://..., usb:0 or a file
    stream_loop: false
    stream_credentials_file: ""
    stream_delay: 0.0         # seconds
    frame_id: camera_optical_frame

    jpeg_quality: 80
    jpeg_max_width: 0         # pixels; 0 is the camera's
    topside_max_rate: 0.0     # Hz; 0 is no cap

    stream_out: ""            # udp://HOST:5600 for QGroundControl, or rtsp://...
    stream_out_bitrate: 8.0   # Mbit/s
    stream_out_max_width: 0   # pixels; 0 is the camera's
    record_file: ""
    record_folder: .
    web: ""                   # PORT, or HOST:PORT
    web_max_width: 1280       # pixels

    metric_depth: false       # an estimate: not for obstacle avoidance
    known_frame: ""
    known_tolerance: 0.05     # seconds
    known_wait: 0.3           # seconds
    mounts: ""                # FRAME X Y Z ROLL PITCH YAW; ...
    range_frame: ""
    range_tolerance: 0.2      # seconds
    fixed_range: 0.0          # metres

    autostart: true
    diagnostics_period: 1.0   # seconds
