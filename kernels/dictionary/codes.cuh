// Dictionary codes on their way to a plane. They wait as 16-bit integers at the start of the slot that their tile will
// take, because a block finds them and a warp packs them.
#pragma once

#include "../numbers/plane.cuh"

struct WaitingCodes {
  u8* first_slot;
  u32 slot_bytes;

  DEVICE u16& operator[](u32 row) const {
    return reinterpret_cast<u16*>(first_slot + row / kTileValues * slot_bytes)[row % kTileValues];
  }
};

// Called by all 32 lanes. Orders memory on both sides, so the slot may then be overwritten.
DEVICE void load_waiting_codes(Plane& plane, const u32* slot, u32 count) {
  sync_warp();
  warp_stream<4>(
      count / 2, [&](u64 pair) { return slot[pair]; },
      [&](u64 pair, u32 codes) { reinterpret_cast<Pair&>(plane[2 * u32(pair)]) = {{codes & 0xffff, codes >> 16}}; });
  // Nothing has written the rest of an odd last code's word.
  if (count % 2 != 0 && lane_index() == 0) plane[count - 1] = reinterpret_cast<const u16*>(slot)[count - 1];
  plane.finish(count);
}
