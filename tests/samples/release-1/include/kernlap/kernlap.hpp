// All of kernlap's C++ interface that belongs to no one back end.
#pragma once

#include "kernlap/error.hpp"
#include "kernlap/instrument.hpp"
#include "kernlap/marker.hpp"
#include "kernlap/recorder.hpp"
#include "kernlap/scoped_timer.hpp"
#include "kernlap/stage_profile.hpp"
#include "kernlap/timer.hpp"
#include "kernlap/zone.hpp"
