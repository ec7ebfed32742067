<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>uw_restore_ros</name>
  <version>0.1.0</version>
  <description>
    Real-time underwater image restoration: publishes a camera's restored image, relative depth and
    backscatter. The code is Apache-2.0. The shipped weights were trained on research-only data;
    models/README.md gives the terms and says how to train your own.
  </description>
  <maintainer email="maintainers@users.noreply.uwrestoreros.example">uw_restore_ros maintainers</maintainer>
  <license file="LICENSE">Apache-2.0</license>

  <!-- Python libraries come from pip, in a virtual environment: see docs/install.md. -->
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
