// What the API gives, as far as the console reads it. Only the type checker sees this file.

interface Place {
  latitude: number;
  longitude: number;
  street_address?: string;
}

type DriverStatus = "AVAILABLE" | "ASSIGNED" | "IN_TRANSIT";

interface Driver extends Place {
  driver_uuid: string;
  status: DriverStatus;
  vehicle_category: string;
  bearing_degrees: number | null;
  timestamp_epoch_ms: number;
}

interface Fare {
  currency: string;
  total_minor: number;
  base_minor: number;
  distance_minor: number;
  time_minor: number;
  surge_minor: number;
  extras_minor: number;
  distance_meters: number;
  duration_seconds: number;
}

interface Trip {
  trip_uuid: string;
  state: string;
  ref_key: number;
  rider_uuid: string;
  vehicle_category: string;
  pickup_location: Place;
  dropoff_location?: Place | null;
  offered_driver: string | null;
  assigned_driver: { driver_uuid: string } | null;
  created_at_epoch_ms: number;
  fare?: Fare | null;
}

interface Why {
  eta_ms: number;
  scarcity_ms?: number;
  priority_ms?: number;
  score?: number;
  candidates?: number;
  runners_up?: { driver_uuid: string; eta_ms: number; score: number }[];
}

/** The body is that of the column `status`. */
interface Cell {
  row_key: string;
  column_name: string;
  added_id: number;
  body: {
    state: string;
    reason: string;
    event?: string;
    at: number;
    rider_uuid: string;
    driver_uuid?: string;
    why?: Why;
  };
}

interface Ring {
  self: string | null;
  checksum: number;
  members: { address: string; status: string; owns_areas: boolean }[];
}

interface Trigger {
  name: string;
  shards: { shard: number; checkpoint: number; cells_behind: number; set_aside: object[] }[];
}

interface Settings {
  tile_url: string | null;
  tile_attribution: string;
  demo_speedup: number | null;
}

/** What a view of the panel is given. `signal` aborts when the user leaves it. */
interface Stage {
  panel: HTMLElement;
  map: L.Map;
  cars: import("./cars.js").Cars;
  signal: AbortSignal;
}
