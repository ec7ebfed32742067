<?xml version="1.0" encoding="UTF-8"?>
<!-- fastdds.xml with a segment of 16 MiB, so that three processes fit Docker's 64 MiB of /dev/shm. -->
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
    </transport_descriptors>
    <participant profile_name="large_images" is_default_profile="true">
      <rtps>
        <!-- The network is left to ROS: a UDP transport here would defeat ROS_LOCALHOST_ONLY. -->
        <userTransports>
          <transport_id>large_shared_memory</transport_id>
        </userTransports>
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
