"""The rows in which a flight model records its flight."""

cdef struct LogRow:
    double time  # seconds
    Vec3 position  # metres from home
    double error  # metres
    double item  # its number in the mission


cdef inline bytearray bytes_of(const vector[LogRow]& log):
    cdef bytearray data = bytearray(log.size() * sizeof(LogRow))
    if log.size():
        memcpy(<char*>data, log.data(), log.size() * sizeof(LogRow))
    return data
