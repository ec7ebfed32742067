<?xml version="1.0" encoding="UTF-8"?>
<!-- fastdds_small.xml with UDP that never blocks. On Humble it defeats ROS_LOCALHOST_ONLY. -->
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <profiles>
    <transport_descriptors>
      <!-- The default segment, 512 kB, is smaller than one frame. -->
      <transport_descriptor>
        <transport_id>large_shared_memory</transport_id>
        <type>SHM</type>
        <maxMessageSize>8388608</maxMessageSize>
        <segment_size>16777216</segment_size>
      </transport_descriptor>
      <!-- A full tether drops packets and holds up nobody. -->
      <transport_descriptor>
        <transport_id>non_blocking_udp</transport_id>
        <type>UDPv4</type>
        <non_blocking_send>true</non_blocking_send>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="large_images" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>large_shared_memory</transport_id>
          <transport_id>non_blocking_udp</transport_id>
        </userTransports>
        <useBuiltinTransports>false</useBuiltinTransports>
        <!-- A process that misses the first answer waits for the next announcement: 3 s by default. -->
        <builtin>
          <discovery_config>
            <leaseAnnouncement>
              <sec>0</sec>
              <nanosec>250000000</nanosec>
            </leaseAnnouncement>
          </discovery_config>
        </builtin>
      </rtps>
    </participant>
  </profiles>
</dds>
